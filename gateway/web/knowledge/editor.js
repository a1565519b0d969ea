// The form in which a note is added or changed.
import { codeField } from "../answer/code.js";
import { api, path } from "../core/api.js";
import { draftForm, field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t, term } from "../locales/knowledge.js";
import { KINDS } from "./kinds.js";
import { addNote } from "./saving.js";

/** @import { Note } from "../core/types.js" */
/** @import { Field } from "./kinds.js" */

/** The id of the page's list of table names. */
export const TABLE_NAMES = "table-names";

/** @param {string} database @param {string} kind @param {Note} note */
export const draftOf = (database, kind, note) =>
  `note/${database}/${kind}/${note.id ?? `new:${note.table ?? ""}:${note.column ?? ""}`}`;

/** @param {Field} spec @param {Note} note */
function textOf({ name, type }, note) {
  const value = note[name] ?? "";
  return Array.isArray(value) ? value.join(type === "lines" ? "\n" : ", ") : String(value);
}

/** @param {Field} spec @param {Note} note */
function control(spec, note) {
  const { name, type, isOptional } = spec;
  const label = isOptional
    ? t("field.optional", { label: term("field", name) })
    : term("field", name);
  const text = textOf(spec, note);
  if (type === "sql") return codeField(label, name, text);
  const shared = { name, required: !isOptional, autocomplete: "off" };
  const input =
    type === "text" || type === "lines"
      ? h("textarea", { ...shared, rows: 2 }, text)
      : h("input", { ...shared, value: text, list: type === "table" && TABLE_NAMES });
  return field(label, input, type === "words" || type === "lines" ? t(`field.${type}`) : "");
}

/** It keeps what the form does not show, and what was not touched. @param {Field[]} fields @param {Note} note @param {FormData} values */
function changedNote(fields, note, values) {
  // Without its origin, the next import leaves the note alone.
  /** @type {Record<string, unknown>} */
  const changed = { ...note, origin: undefined };
  for (const spec of fields) {
    const text = String(values.get(spec.name)).replaceAll("\r\n", "\n");
    if (text !== textOf(spec, note))
      changed[spec.name] = spec.type === "lines" ? text.split("\n") : text;
  }
  return changed;
}

/**
 * A note with no id is added.
 * @param {{ database: string, kind: string, note: Note }} subject
 * @param {{ onSaved: () => Promise<void>, onCancel: () => void }} handlers
 */
export function noteForm({ database, kind, note }, { onSaved, onCancel }) {
  const fields = KINDS[kind].fields.filter(({ name }) => !(note.plan && name === "sql"));
  const url = path`/databases/${database}/notes/${kind}`;
  /** @param {FormData} values */
  async function onSubmit(values) {
    const changed = changedNote(fields, note, values);
    if (note.id) await api.put(url + path`/${note.id}`, changed);
    else if (!(await addNote(url, kind, changed))) return false;
    form.reset();
    return onSaved();
  }
  const options = {
    draft: draftOf(database, kind, note),
    submit: t("form.save"),
    onSubmit,
    onCancel,
  };
  const form = draftForm(
    { ...options, class: "form note-form" },
    fields.map((spec) => control(spec, note)),
  );
  return form;
}
