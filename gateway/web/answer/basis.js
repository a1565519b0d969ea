// What an answer rests on, in plain words. The server reads it from the query, with no model.
import { api, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { language } from "../core/i18n.js";
import { t, term } from "../locales/basis.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Basis, Condition, Note, Operand, Run } from "../core/types.js" */
/** @typedef {(Node | string)[]} Phrase */
/** @typedef {[label: string, lines: Phrase[]]} Entry */

const MARK = "\uE000";

/** A message whose places are filled with elements. @param {string} key @param {Record<string, Phrase>} parts */
function phrase(key, parts) {
  const marks = Object.fromEntries(Object.keys(parts).map((name) => [name, MARK + name + MARK]));
  return t(/** @type {any} */ (key), marks)
    .split(MARK)
    .flatMap((piece, index) => (index % 2 === 1 ? parts[piece] : [piece]));
}

/** @param {Phrase[]} items @param {Intl.ListFormatType} type */
function listed(items, type) {
  const format = new Intl.ListFormat(language(), { type });
  return format
    .formatToParts(items.map((_, index) => String(index)))
    .flatMap((part) => (part.type === "element" ? items[Number(part.value)] : [part.value]));
}

/** @param {string} text @returns {Phrase} */
const named = (text) => [h("span", { class: "name" }, text)];

/** Puts one query into words. */
class Teller {
  /** @param {Basis} basis */
  constructor(basis) {
    this.basis = basis;
  }

  /** @param {Operand} operand @returns {Phrase} */
  operand({ table, alias, column, text, number, function: measure, of, from, sql }) {
    if (column && alias) return named(`${table} (${alias}).${column}`);
    if (column) return named(table && this.basis.tables.length > 1 ? `${table}.${column}` : column);
    if (text !== undefined) return named(t("basis.quoted", { text }));
    if (number) return named(number);
    if (measure && of) return phrase(`measure.${measure}`, { of: this.operand(of) });
    if (measure) return [t("measure.rows")];
    if (!from) return [h("code", {}, sql)];
    const tables = listed(from.map(named), "conjunction");
    return [h("span", { title: sql }, phrase("basis.lookedUp", { tables }))];
  }

  /** @param {Condition} condition @param {boolean} [isNested] @returns {Phrase} */
  condition(
    { test, subject, values = [], parts, more_values: more, after, sql },
    isNested = false,
  ) {
    if (!test) return [h("code", {}, sql)];
    if (parts) return this.combination(test, parts, isNested);
    if (test === "exists") return this.existence("test.exists", subject ?? {});
    const items = values.map((value) => this.operand(value));
    const [value = [t("basis.all")], high = []] = items;
    const others = more ? [[t("basis.others", { count: more })]] : [];
    const words = phrase(`test.${test}`, {
      subject: subject ? this.operand(subject) : [],
      value,
      high,
      values: listed([...items, ...others], "disjunction"),
    });
    return after ? phrase("test.after", { words, count: this.operand(after) }) : words;
  }

  /** @param {string} key @param {Operand} subject */
  existence(key, { from, sql }) {
    const tables = from ? listed(from.map(named), "conjunction") : [h("code", {}, sql)];
    return phrase(key, { tables });
  }

  /** @param {string} test @param {Condition[]} parts @param {boolean} isNested @returns {Phrase} */
  combination(test, parts, isNested) {
    if (test === "not" && parts[0].test === "exists") {
      return this.existence("test.not_exists", parts[0].subject ?? {});
    }
    const items = parts.map((part) => this.condition(part, true));
    const words =
      test === "not"
        ? phrase("test.not", { words: items[0] })
        : listed(items, test === "any" ? "disjunction" : "conjunction");
    return isNested ? ["(", ...words, ")"] : words;
  }

  /** @returns {Entry[]} */
  entries() {
    const { tables, filters, measures, groups } = this.basis;
    /** @param {Operand[]} operands */
    const inOneLine = (operands) =>
      operands.length > 0
        ? [
            listed(
              operands.map((one) => this.operand(one)),
              "conjunction",
            ),
          ]
        : [];
    /** @param {boolean} inPart */
    const conditions = (inPart) =>
      filters.filter((one) => Boolean(one.in_part) === inPart).map((one) => this.condition(one));
    const isUnfiltered = filters.length === 0 && tables.length > 0;
    const noFilter = t(tables.length > 1 ? "basis.allJoined" : "basis.allRows");
    return [
      [
        t("basis.tables"),
        [tables.length > 0 ? listed(tables.map(named), "conjunction") : [t("basis.noTable")]],
      ],
      [t("basis.filters"), isUnfiltered ? [[noFilter]] : conditions(false)],
      [t("basis.inPart"), conditions(true)],
      [t("basis.measures"), inOneLine(measures)],
      [t("basis.groups"), inOneLine(groups)],
    ];
  }
}

/** The run names a standard filter as TABLE: CONDITION. @param {Run} run @returns {{ terms: string[], filters: Phrase[] }} */
function namedNotes({ answer, steps = [] }) {
  const tables = steps.flatMap(({ basis }) => basis?.tables ?? []);
  const notes = (answer?.definitions ?? []).map((name) => ({
    name,
    table: tables.find((table) => name.startsWith(`${table}: `)),
  }));
  /** @param {string} table @param {string} condition */
  const applied = (table, condition) =>
    phrase("basis.applied", { table: named(table), condition: [h("code", {}, condition)] });
  return {
    terms: notes.filter(({ table }) => !table).map(({ name }) => name),
    filters: notes.flatMap(({ name, table }) =>
      table ? [applied(table, name.slice(`${table}: `.length))] : [],
    ),
  };
}

/** Their meanings are today's, and are added as they arrive. @param {string} db @param {string[]} names @returns {Phrase[]} */
function definitions(db, names) {
  if (names.length === 0) return [];
  const meanings = names.map(() => h("span"));
  /** @param {{ glossary: Note[] }} notes */
  function explain({ glossary }) {
    names.forEach((name, index) => {
      const meaning = glossary.find((note) => note.term === name)?.meaning;
      if (meaning) meanings[index].append(t("basis.meaning", { meaning }));
    });
  }
  // The names stand by themselves if this fails.
  api.get(path`/databases/${db}/notes/glossary`).then(explain, () => {});
  return names.map((name, index) => [...named(name), meanings[index]]);
}

/** @param {Run} run @returns {Entry[]} */
function queryEntries({ steps = [], plan, question, follows }) {
  const queries = steps.filter((step) => step.type === "sql");
  if (!question && !follows && !queries.some(({ basis }) => basis)) return [];
  return queries.flatMap(({ id, basis, db }, index) => {
    const description = plan?.blocks.find((block) => block.id === id)?.description;
    const about = [db, description].filter(Boolean).join(": ") || id;
    /** @type {Entry} */
    const heading = [t("basis.query", { number: index + 1 }), [[about]]];
    /** @type {Entry[]} */
    const told = basis
      ? new Teller(basis).entries()
      : [[t("working.query"), [[t("basis.untold")]]]];
    return queries.length > 1 || db ? [heading, ...told] : told;
  });
}

/** @param {Run} run @returns {Child} */
export function basisView(run) {
  const { steps = [], warnings = [] } = run;
  const { terms, filters } = namedNotes(run);
  const hasPython = steps.some((step) => step.type !== "sql");
  const mends = warnings.filter(({ kind }) => kind === "mended" || kind === "repaired");
  const doubts = warnings.filter(({ kind }) => kind === "doubt");
  /** @type {Entry[]} */
  const entries = [
    ...queryEntries(run),
    [t("working.python"), hasPython ? [[t("basis.python")]] : []],
    [t("basis.definitions"), definitions(run.db, terms)],
    [t("basis.standard"), filters],
    [
      t("basis.mends"),
      [...new Set(mends.map(({ kind }) => kind))].map((kind) => [term("mend", kind)]),
    ],
    [
      t("basis.doubts"),
      doubts.map(({ cause = "other" }) => [h("span", { class: "doubt" }, term("cause", cause))]),
    ],
  ];
  const rows = entries
    .filter(([, lines]) => lines.length > 0)
    .map(([label, lines]) =>
      h(
        "div",
        {},
        h("dt", {}, label),
        lines.map((line) => h("dd", {}, line)),
      ),
    );
  return rows.length > 0 && h("dl", { class: "basis", "aria-label": t("basis.title") }, rows);
}
