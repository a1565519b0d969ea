// An answer's rows, sortable by any column.
import { scroller } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { isNumeric } from "../core/format.js";
import { language, t } from "../core/i18n.js";
import { amountOf, holdsNumbers, momentOf } from "../core/values.js";
import { exactSwitch, isRounded, numberView, placesOf } from "./numbers.js";

/** @import { Answer, Cell, Table } from "../core/types.js" */

const ROWS_AT_A_TIME = 200;
const PADDED_PLACES_MAX = 4;

/**
 * Large integers and decimals arrive as text, and may differ past what a double holds.
 * @param {Cell} left
 * @param {Cell} right
 */
function compareNumbers(left, right) {
  const difference = Number(left) - Number(right);
  if (difference !== 0) return difference || 0;
  const [a, b] = [left, right].map((cell) => /^(-?\d+)\.?(\d*)$/.exec(String(cell)));
  if (!a || !b) return 0;
  const places = Math.max(a[2].length, b[2].length);
  const [x, y] = [a, b].map(([, whole, fraction]) => BigInt(whole + fraction.padEnd(places, "0")));
  return Number(x - y);
}

/** @param {Cell} cell */
const isNumber = (cell) =>
  typeof cell === "number" || /^-?(\d+\.?\d*|Infinity)$/.test(String(cell));

/** @param {Table} table @param {number} column @returns {(left: Cell, right: Cell) => number} */
function comparison({ types, meanings }, column) {
  const meaning = meanings?.[column];
  if (isNumeric(types[column])) return compareNumbers;
  if (meaning) return (left, right) => amountOf(left, meaning) - amountOf(right, meaning) || 0;
  const { compare } = new Intl.Collator(language());
  if (types[column] === "mixed") {
    // Numbers come before text, as in SQLite.
    return (left, right) =>
      Number(isNumber(right)) - Number(isNumber(left)) ||
      (isNumber(left) ? compareNumbers(left, right) : compare(String(left), String(right)));
  }
  // When clocks go back, a later time has the earlier text.
  const moment = types[column] === "timestamptz" ? momentOf : () => 0;
  return (left, right) =>
    moment(String(left)) - moment(String(right)) || compare(String(left), String(right));
}

/**
 * Nulls come last in both directions.
 * @param {Table} table
 * @param {number} column
 * @param {number} direction
 */
function sortedRows(table, column, direction) {
  const compare = comparison(table, column);
  return [...table.rows].sort(({ [column]: left }, { [column]: right }) => {
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return direction * compare(left, right);
  });
}

/** A whole number may be a key or a code, whose digits are not grouped. @param {Answer} answer */
const amountColumns = ({ types, chart }) =>
  types.map(
    (type, column) =>
      type === "float" ||
      type === "decimal" ||
      (type === "integer" && Boolean(chart?.series.some((one) => one.column === column))),
  );

/** How the cells of an answer are shown. @param {Answer} answer */
export function cellStyle(answer) {
  const isAmount = amountColumns(answer);
  const alignments = answer.columns.map((_, column) => holdsNumbers(answer, column) && "number");
  /** @param {Cell} cell @param {number} column */
  const showsAsAmount = (cell, column) =>
    cell !== null &&
    (isAmount[column] || (answer.types[column] === "mixed" && typeof cell === "number"));

  const places = answer.columns.map((_, column) => {
    const cells = answer.rows
      .map((row) => row[column])
      .filter((cell) => showsAsAmount(cell, column));
    const most = cells.map(placesOf).reduce((one, other) => Math.max(one, other), 0);
    return most <= PADDED_PLACES_MAX ? most : 0;
  });

  /** @param {Cell[]} row @param {boolean} isExact */
  function rowView(row, isExact) {
    const cells = row.map((cell, column) => {
      const plain = cell === null ? h("i", {}, "NULL") : String(cell);
      const content = showsAsAmount(cell, column)
        ? numberView(cell, isExact, places[column])
        : plain;
      return h("td", { class: alignments[column] }, content);
    });
    return h("tr", {}, cells);
  }

  const hasRounded = answer.rows.some((row) =>
    row.some((cell, column) => showsAsAmount(cell, column) && isRounded(cell)),
  );
  return { alignments, rowView, hasRounded };
}

/** @param {Answer} answer */
export function resultTable(answer) {
  const { alignments, rowView, hasRounded } = cellStyle(answer);
  const body = h("tbody");
  const onclick = () => extendTo(body.rows.length + ROWS_AT_A_TIME);
  const more = h("button", { type: "button", class: "more", onclick });
  let rows = answer.rows;
  let isExact = false;

  /** @param {number} count */
  function extendTo(count) {
    body.append(...rows.slice(body.rows.length, count).map((row) => rowView(row, isExact)));
    more.textContent = t("table.more", { shown: body.rows.length, total: rows.length });
    more.hidden = body.rows.length === rows.length;
  }

  /** @param {number} column */
  function sortBy(column) {
    const descending = headings[column].ariaSort === "ascending";
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].ariaSort = descending ? "descending" : "ascending";
    rows = sortedRows(answer, column, descending ? -1 : 1);
    fill(body);
    extendTo(ROWS_AT_A_TIME);
  }

  /** @param {boolean} wanted */
  function setExact(wanted) {
    const shown = body.rows.length;
    isExact = wanted;
    fill(body);
    extendTo(shown);
  }

  const headings = answer.columns.map((name, column) =>
    h(
      "th",
      { scope: "col", class: alignments[column] },
      h("button", { type: "button", title: t("table.sort"), onclick: () => sortBy(column) }, name),
    ),
  );
  extendTo(ROWS_AT_A_TIME);
  const grid = h("table", {}, h("thead", {}, h("tr", {}, headings)), body);
  const result = h("div", { class: "result" }, scroller(t("view.table"), grid), more);
  return h("div", { class: "rows" }, result, hasRounded && exactSwitch(setExact));
}
