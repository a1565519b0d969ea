// The words for asking about several databases.
import { vocabulary } from "../core/i18n.js";

const en = {
  "others.title": "Other sources",
  "others.add": "Also use…",
  "others.drop": "Start again without {name}",
};

const fr = {
  "others.title": "Autres sources",
  "others.add": "Utiliser aussi…",
  "others.drop": "Recommencer sans {name}",
};

const ru = {
  "others.title": "Другие источники",
  "others.add": "Также использовать…",
  "others.drop": "Начать заново без {name}",
};

export const { t } = vocabulary({ en, fr, ru });
