// What the model would be shown for a question, and notes to and from a file.
import { api, LONG_LIMIT_MS, path } from "../core/api.js";
import {
  actionButton,
  attempt,
  disclosure,
  draftForm,
  field,
  plainTable,
} from "../core/controls.js";
import { fill, h, saveFile } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { t } from "../locales/knowledge.js";

/** @import { Notice } from "../core/types.js" */
/** @typedef {{ tables: string[], prompt: string, definitions?: string[], tokens?: number, warnings?: Notice[] }} Context */
/**
 * @typedef {{
 *   added: number, replaced: number, removed: number, unchanged: number,
 *   skipped: { kind: string, note: string, reason: string }[],
 * }} Import
 */

/** @param {string} label @param {string[]} names */
const tagLine = (label, names) =>
  names.length > 0 &&
  h(
    "div",
    { class: "tags" },
    h("small", {}, label),
    names.map((name) => h("span", { class: "tag" }, name)),
  );

/** @param {Context} context */
const contextView = ({ tables, prompt, definitions = [], tokens = 0, warnings = [] }) => [
  ...warnings.map((warning) => notice("warning", warning)),
  tagLine(t("trace.tables"), tables),
  tagLine(t("notes.glossary"), definitions),
  h(
    "section",
    { class: "block" },
    h(
      "header",
      {},
      h("strong", {}, t("trace.prompt")),
      h("span", {}, t("preview.tokens", { count: tokens })),
    ),
    h("pre", { class: "code prompt", tabindex: 0 }, prompt),
  ),
];

/** @param {string} database */
export function contextPreview(database) {
  const result = h("div", { class: "stack" });
  const question = h("input", { name: "question", required: true, autocomplete: "off" });
  async function onSubmit() {
    fill(result);
    const url = path`/databases/${database}/context`;
    fill(
      result,
      contextView(await api.post(url, { question: question.value }, { isHarmless: true })),
    );
    return false;
  }
  const form = draftForm(
    { draft: `preview/${database}`, class: "form", submit: t("preview.submit"), onSubmit },
    h("h2", {}, t("preview.title")),
    field(t("preview.question"), question, t("preview.hint")),
  );
  return h("section", { class: "card tool" }, form, result);
}

/** @param {Import} outcome */
function importView({ skipped, ...counts }) {
  const rows = skipped.map(({ kind, note, reason }) => [kind, note, reason]);
  const title = t("import.skipped", { count: skipped.length });
  const headings = [t("import.kind"), t("import.note"), t("import.reason")];
  const details = disclosure("nested", [title], () => plainTable(title, headings, rows));
  details.open = true;
  return [h("p", { role: "status" }, t("import.done", counts)), rows.length > 0 && details];
}

/** @param {string} database @param {() => Promise<void>} onChange */
export function fileTools(database, onChange) {
  const errors = h("div");
  const result = h("div", { class: "stack" });
  const picker = h("input", { type: "file", accept: ".json,application/json", hidden: true });
  const choose = h(
    "button",
    { class: "button", onclick: () => picker.click() },
    icon("upload"),
    t("import.choose"),
  );
  picker.addEventListener("change", () => {
    const [file] = picker.files ?? [];
    picker.value = "";
    fill(result);
    attempt(choose, errors, async () => {
      const url = path`/databases/${database}/import?filename=${file.name}`;
      fill(
        result,
        importView(await api.post(url, file, { limitMs: LONG_LIMIT_MS, isHarmless: true })),
      );
      await onChange();
    });
  });
  const save = actionButton([icon("download"), t("import.export")], errors, async () => {
    const notes = JSON.stringify(await api.get(path`/databases/${database}/export`), null, 2);
    saveFile(new Blob([`${notes}\n`]), `${database}-notes.json`);
  });
  const controls = h(
    "div",
    { class: "form" },
    h("h2", {}, t("import.title")),
    h("small", {}, t("import.hint")),
    h("div", { class: "row" }, choose, save, picker),
    errors,
  );
  return h("section", { class: "card tool" }, controls, result);
}
