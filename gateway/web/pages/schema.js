// A database's tables and columns, with a search over their names, comments and known values.
import { draftQuestion } from "../chat/composer.js";
import { disclosure, plainTable } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { folded } from "../core/format.js";
import { icon } from "../core/icons.js";
import { preferences } from "../core/preferences.js";
import { t, term } from "../locales/access.js";

/** @import { Column, Database, SchemaTable } from "../core/types.js" */

/** With no more tables than this in view, each is shown open. */
const OPEN_TABLES_MAX = 8;
const SAMPLES_SHOWN = 3;

/** @param {string} wanted Folded. @param {(string | undefined)[]} texts */
const mentions = (wanted, texts) => texts.some((text) => text && folded(text).includes(wanted));

/** @param {Column} column @param {string} wanted Folded. */
function matchingValues({ samples, values, enum: labels, cells, paths = [] }, wanted) {
  const lists = [samples, values, labels, cells, ...paths.map((one) => one.values)];
  const known = new Set(lists.flatMap((list) => list ?? []));
  return wanted ? [...known].filter((value) => mentions(wanted, [value])) : [];
}

/** @param {{ keys: string[], values?: string[] }} path */
function pathText({ keys, values = [] }) {
  const place = keys.join(".").replaceAll(".[]", "[]");
  return values.length > 0 ? `${place}: ${values.slice(0, SAMPLES_SHOWN).join(", ")}` : place;
}

/** What the column holds, a line each. @param {Column} column */
function factsOf(column) {
  const { stored_as: form, earliest, latest } = column;
  const facts = [
    column.secret && t("schema.secret"),
    column.layout ?? (form && term("schema.stored", form)),
    earliest && `${column.range_sampled ? "≈ " : ""}${earliest} – ${latest}`,
    column.enum?.join(", "),
    ...(column.paths ?? []).map(pathText),
  ].filter(Boolean);
  const samples = facts.length === 0 && column.samples?.slice(0, SAMPLES_SHOWN).join(", ");
  const personal = column.personal && t("schema.personal");
  return [column.comment || samples, personal, ...facts].filter(Boolean);
}

/** @param {SchemaTable} table @param {Column} column @param {string} wanted */
function columnRow(table, column, wanted) {
  const found = matchingValues(column, wanted).slice(0, SAMPLES_SHOWN).join(", ");
  const links = table.foreign_keys
    .filter((key) => key.columns.includes(column.name))
    .map((key) => {
      const link = `→ ${key.table}.${key.references[key.columns.indexOf(column.name)]}`;
      return key.inferred ? t("schema.inferred", { link }) : link;
    });
  const keys = table.primary_key?.includes(column.name)
    ? [t("schema.primaryKey"), ...links]
    : links;
  const tags = keys.map((text) => h("span", { class: "tag" }, text));
  return [
    h("div", { class: "tags" }, h("code", {}, column.name), tags),
    h("small", {}, column.type.toLowerCase()),
    h(
      "small",
      {},
      found && h("mark", {}, found),
      factsOf(column).map((fact) => h("div", {}, fact)),
    ),
  ];
}

/** @param {SchemaTable} table @param {Column[]} columns @param {string} wanted @param {boolean} open */
function tableView(table, columns, wanted, open) {
  const size = [
    t("schema.columns", { count: table.columns.length }),
    typeof table.row_count === "number" &&
      (table.row_count_estimated ? "≈ " : "") + t("answer.rows", { count: table.row_count }),
  ];
  const summary = [h("strong", {}, table.name), h("small", {}, size.filter(Boolean).join(" · "))];
  const headings = [t("schema.column"), t("schema.type"), t("schema.about")];
  const view = disclosure("card schema-table", summary, () => [
    table.comment && h("p", {}, table.comment),
    table.by_person && h("p", {}, t("schema.byPerson")),
    table.definition && h("p", {}, h("code", {}, table.definition)),
    plainTable(
      table.name,
      headings,
      columns.map((column) => columnRow(table, column, wanted)),
    ),
  ]);
  view.open = open;
  return view;
}

/** @param {SchemaTable[]} tables @param {string} wanted Folded. */
function search(tables, wanted) {
  return tables.flatMap((table) => {
    if (mentions(wanted, [table.name, table.comment])) return [{ table, columns: table.columns }];
    const columns = table.columns.filter(
      (column) =>
        mentions(wanted, [`${table.name}.${column.name}`, column.comment]) ||
        mentions(wanted, column.paths?.map(pathText) ?? []) ||
        matchingValues(column, wanted).length > 0,
    );
    return columns.length > 0 ? [{ table, columns }] : [];
  });
}

/** The catalog holds only some values, so it cannot say that one is absent. @param {Database} database @param {string} text */
function nothingKnown({ name, options }, text) {
  function onclick() {
    preferences.set("database", name);
    draftQuestion(t("schema.question", { text }));
  }
  const reason = t(options?.privacy === "schema" ? "schema.noValues" : "schema.someValues");
  return [
    h("p", { role: "status" }, t("schema.nothing"), " ", reason),
    h(
      "div",
      { class: "row" },
      h("a", { class: "button", href: "#/", onclick }, icon("chat"), t("schema.ask")),
    ),
  ];
}

/** @param {Database} database */
export function schemaExplorer(database) {
  const list = h("div", { class: "stack" });
  const label = t("schema.search");
  const input = h("input", { type: "search", placeholder: label, "aria-label": label });
  function show() {
    const text = input.value.trim();
    const wanted = folded(text);
    const found = search(database.tables ?? [], wanted);
    const open = found.length <= OPEN_TABLES_MAX;
    const views = found.map(({ table, columns }) => tableView(table, columns, wanted, open));
    fill(list, views.length > 0 || !text ? views : nothingKnown(database, text));
  }
  input.addEventListener("input", show);
  show();
  return [h("div", { class: "search" }, icon("search"), input), list];
}
