// Writing a saved question, or changing one. Each :name in its queries gets a row to declare it.
import { codeField } from "../answer/code.js";
import { api } from "../core/api.js";
import { draftForm, field } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { keepDraft } from "../core/drafts.js";
import { t, term } from "../locales/saved.js";
import { valueText } from "./values.js";

/** @import { Parameter, Saved } from "./types.js" */

const TYPES = ["text", "number", "date", "list", "numbers"];
/** Quotes and comments match too, so that what is in them is passed over. */
const PARAMETER = /'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\/|(?<![\p{L}\d_:)\]]):([\p{L}_][\p{L}\d_]*)/gu;

/** @param {string} query */
const namesIn = (query) => [...query.matchAll(PARAMETER)].flatMap(([, name]) => name ?? []);

/** @param {Parameter} param */
function declarationRow({ name, type, default: usual, optional }) {
  const types = TYPES.map((value) =>
    h("option", { value, selected: value === type }, term("type", value)),
  );
  return h(
    "div",
    { class: "declaration", role: "group", "aria-label": name },
    h("code", {}, `:${name}`),
    field(t("editor.type"), h("select", { name: `type:${name}` }, types)),
    field(t("editor.default"), h("input", { name: `default:${name}`, value: valueText(usual) })),
    tick(`optional:${name}`, t("editor.optional"), optional),
  );
}

/** @param {string} name @param {string} label @param {boolean} [checked] */
export const tick = (name, label, checked) =>
  h("label", { class: "tick" }, h("input", { type: "checkbox", name, checked }), label);

/** @param {string} [name] @param {string | null} [description] */
export const namingFields = (name = "", description = "") => [
  field(
    t("editor.name"),
    h("input", { name: "name", value: name, required: true, maxlength: 64, readonly: !!name }),
    t("editor.nameHint"),
  ),
  field(t("editor.description"), h("input", { name: "description", value: description ?? "" })),
];

/** @param {FormData} form */
export const naming = (form) => ({
  name: String(form.get("name")).trim(),
  description: String(form.get("description")).trim() || undefined,
  shared: form.has("shared"),
});

/** @param {FormData} form @param {string} name @returns {Parameter} */
const declared = (form, name) => ({
  name,
  type: String(form.get(`type:${name}`)),
  default: form.get(`default:${name}`) || undefined,
  optional: form.has(`optional:${name}`),
});

/** @param {Saved | null} old */
export const editorDraft = (old) => (old ? `saved/old/${old.name}` : "saved/new");

/**
 * @param {Saved | null} old
 * @param {string[]} databases
 * @param {(name: string) => unknown} onSaved
 * @param {() => void} onCancel
 */
export function questionEditor(old, databases, onSaved, onCancel) {
  const blocks = old?.plan?.blocks ?? [{ type: "sql", id: "q1", sql: old?.sql ?? "" }];
  const queries = blocks.filter(({ type }) => type === "sql");
  const declarations = h("div", { class: "stack" });
  /** @type {Map<string, HTMLElement>} */
  const rows = new Map();
  /** @param {FormData} values @param {string} id */
  const queryIn = (values, id) => String(values.get(`sql:${id}`)).replaceAll("\r\n", "\n");
  /** @param {FormData} values */
  const names = (values) => [...new Set(queries.flatMap(({ id }) => namesIn(queryIn(values, id))))];

  /** @param {string} name */
  function rowFor(name) {
    if (!rows.has(name)) {
      const known = old?.params.find((param) => param.name === name);
      const row = declarationRow(known ?? { name, type: "text" });
      keepDraft(form, editorDraft(old), row);
      rows.set(name, row);
    }
    return rows.get(name);
  }

  /** @param {FormData} values */
  async function onSubmit(values) {
    const edited = blocks.map((block) =>
      block.type === "sql" ? { ...block, sql: queryIn(values, block.id) } : block,
    );
    const saved = await api.post("/saved", {
      ...naming(values),
      ...(old?.plan ? { plan: { ...old.plan, blocks: edited } } : { sql: edited[0].sql }),
      db: values.get("db"),
      params: names(values).map((name) => declared(values, name)),
      row_cap: old?.row_cap,
      timeout: old?.timeout,
      replace: Boolean(old),
    });
    onSaved(saved.name);
  }

  const choices = databases.map((name) => h("option", { selected: name === old?.db }, name));
  const code = h(
    "div",
    { class: "stack" },
    queries.map(({ id, sql = "" }) => codeField(t("editor.query"), `sql:${id}`, sql)),
    h("small", {}, t("editor.queryHint")),
  );
  const form = draftForm(
    {
      draft: editorDraft(old),
      class: "card form wide",
      submit: t("editor.save"),
      onSubmit,
      onCancel,
    },
    namingFields(old?.name, old?.description),
    field(t("editor.database"), h("select", { name: "db" }, choices)),
    code,
    declarations,
    tick("shared", t("editor.shared"), old?.shared),
  );
  const declare = () => fill(declarations, names(new FormData(form)).map(rowFor));
  code.addEventListener("input", declare);
  declare();
  return form;
}
