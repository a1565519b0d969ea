// The words of a table that is read a page at a time.
import { vocabulary } from "../core/i18n.js";

const en = {
  "pages.first": "First",
  "pages.previous": "Previous",
  "pages.next": "Next",
  "pages.last": "Last",
  "pages.place": "Rows {first} to {last} of {total}",
  "pages.why": "There are too many rows to sort or draw here. The downloads have them all.",
};

const fr = {
  "pages.first": "Début",
  "pages.previous": "Précédent",
  "pages.next": "Suivant",
  "pages.last": "Fin",
  "pages.place": "Lignes {first} à {last} sur {total}",
  "pages.why":
    "Il y a trop de lignes pour les trier ou les tracer ici. Les téléchargements les contiennent toutes.",
};

const ru = {
  "pages.first": "В начало",
  "pages.previous": "Назад",
  "pages.next": "Вперёд",
  "pages.last": "В конец",
  "pages.place": "Строки {first}–{last} из {total}",
  "pages.why":
    "Строк слишком много, чтобы сортировать их или строить график здесь. В скачиваемых файлах есть все.",
};

export const { t } = vocabulary({ en, fr, ru });
