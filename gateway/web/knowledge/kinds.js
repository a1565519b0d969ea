// The kinds of note: the fields of each, and how one is shown.
import { planView, sqlView } from "../answer/code.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { t } from "../locales/knowledge.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Note } from "../core/types.js" */

/**
 * `words` is a list divided by commas, and `lines` one with an item on each line.
 * @typedef {{
 *   name: keyof Note, type: "line" | "text" | "table" | "sql" | "words" | "lines", isOptional?: boolean,
 * }} Field
 */

/**
 * @typedef {{
 *   fields: Field[], title: (note: Note) => string | undefined, details?: (note: Note) => Child[],
 * }} Kind
 */

/** @param {Field["name"]} name @param {Field["type"]} type @returns {Field} */
const needed = (name, type) => ({ name, type });
/** @param {Field["name"]} name @param {Field["type"]} type @returns {Field} */
const optional = (name, type) => ({ name, type, isOptional: true });

/** @param {Note} note */
const subject = ({ table, column }) => (column ? `${table}.${column}` : table);
/** @param {string} [text] */
const paragraph = (text) => h("p", {}, text);
/** @param {string} [sql] */
const code = (sql) => sql && h("div", { class: "block" }, sqlView(sql));

/** @param {string | undefined} table @param {string[]} [words] */
const tags = (table, words = []) =>
  h(
    "div",
    { class: "tags" },
    table && h("span", { class: "tag" }, icon("table"), table),
    words.map((word) => h("span", { class: "tag" }, word)),
  );

/** Under the names that the routes use. @type {Record<string, Kind>} */
export const KINDS = {
  glossary: {
    fields: [
      needed("term", "line"),
      needed("meaning", "text"),
      optional("synonyms", "words"),
      optional("table", "table"),
      optional("sql", "sql"),
    ],
    title: ({ term }) => term,
    details: (note) => [paragraph(note.meaning), tags(note.table, note.synonyms), code(note.sql)],
  },
  filters: {
    fields: [needed("table", "table"), needed("condition", "sql")],
    title: subject,
    details: ({ condition }) => [code(condition)],
  },
  hints: {
    fields: [needed("text", "text"), optional("table", "table"), optional("triggers", "words")],
    title: ({ text }) => text,
    details: ({ table, triggers }) => [tags(table, triggers)],
  },
  owner_descriptions: {
    fields: [needed("table", "table"), optional("column", "line"), needed("text", "text")],
    title: subject,
    details: ({ text }) => [paragraph(text)],
  },
  examples: {
    fields: [needed("question", "text"), needed("sql", "sql")],
    title: ({ question }) => question,
    details: ({ sql, plan }) => (plan ? planView(plan) : [code(sql)]),
  },
  relationships: {
    fields: [
      needed("table", "table"),
      needed("columns", "words"),
      needed("parent", "table"),
      needed("references", "words"),
    ],
    title: (note) => `${note.table}.${note.columns} → ${note.parent}.${note.references}`,
  },
  accepted_values: {
    fields: [needed("table", "table"), needed("column", "line"), needed("values", "lines")],
    title: subject,
    details: ({ values }) => [tags(undefined, values)],
  },
  questions: { fields: [needed("question", "text")], title: ({ question }) => question },
};

/** @param {string} kind @param {Note} note */
export function noteView(kind, note) {
  const { title, details } = KINDS[kind];
  const origin = note.origin && h("small", {}, t("knowledge.from", { origin: note.origin }));
  return h("div", { class: "note" }, h("h3", {}, title(note), origin), details?.(note));
}
