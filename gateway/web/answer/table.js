// An answer's rows, sortable by any column.
import { scroller } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { cellText, isNumeric } from "../core/format.js";
import { language, t } from "../core/i18n.js";
import { amountOf, momentOf } from "../core/values.js";

/** @import { Cell, Table } from "../core/types.js" */

const ROWS_AT_A_TIME = 200;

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

/** @param {Table} table @param {number} column @returns {(left: Cell, right: Cell) => number} */
function comparison({ types, meanings }, column) {
  const meaning = meanings?.[column];
  if (isNumeric(types[column])) return compareNumbers;
  if (meaning) return (left, right) => amountOf(left, meaning) - amountOf(right, meaning) || 0;
  const { compare } = new Intl.Collator(language(), { numeric: types[column] === "mixed" });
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

/** @param {Table} table */
export function resultTable(table) {
  const alignments = table.types.map(
    (type, column) => (isNumeric(type) || Boolean(table.meanings?.[column])) && "number",
  );
  const body = h("tbody");
  const more = h("button", { type: "button", class: "more", onclick: showMore });
  let rows = table.rows;

  /** @param {Cell} cell @param {number} column */
  const cellElement = (cell, column) =>
    h("td", { class: alignments[column] }, cell === null ? h("i", {}, "NULL") : cellText(cell));

  function showMore() {
    const next = rows.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME);
    body.append(...next.map((row) => h("tr", {}, row.map(cellElement))));
    more.textContent = t("table.more", { shown: body.rows.length, total: rows.length });
    more.hidden = body.rows.length === rows.length;
  }

  /** @param {number} column */
  function sortBy(column) {
    const descending = headings[column].ariaSort === "ascending";
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].ariaSort = descending ? "descending" : "ascending";
    rows = sortedRows(table, column, descending ? -1 : 1);
    fill(body);
    showMore();
  }

  const headings = table.columns.map((name, column) =>
    h(
      "th",
      { scope: "col", class: alignments[column] },
      h("button", { type: "button", title: t("table.sort"), onclick: () => sortBy(column) }, name),
    ),
  );
  showMore();
  const grid = h("table", {}, h("thead", {}, h("tr", {}, headings)), body);
  return h("div", { class: "result" }, scroller(t("view.table"), grid), more);
}
