// An answer's chart with its numbers worked out. The server has chosen what to draw.
import { cellText } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { amountOf, momentOf } from "../core/values.js";

/** @import { Cell, Chart, Table } from "../core/types.js" */

/** @typedef {{ name: string, column: number, values: (number | null)[] }} Series */

/**
 * The series that share one axis, with their points in the order of drawing.
 * @typedef {{
 *   axis: string, labels: string[], places: number[], series: Series[],
 *   isOverTime: boolean, isStacked: boolean,
 * }} Panel
 */

const MIDNIGHT = /^\d{4}-\d\d-\d\d[T ]00:00:00(?!\.)/;
const DATE_LENGTH = "2024-01-31".length;

/** NaN for a row that has no place. @param {Chart} chart @param {Cell} cell @param {number} row */
function placeOf({ kind, places }, cell, row) {
  if (kind === "bar" || kind === "pie") return row;
  if (places) return places[row] ?? NaN;
  return /^\d{4}-\d\d/.test(String(cell)) ? momentOf(String(cell)) : amountOf(cell);
}

/** The days and months that date_trunc gives need no time. @param {Cell[]} cells */
function labelsOf(cells) {
  const labels = cells.map(cellText);
  const areDays = cells.every((cell) => cell === null || MIDNIGHT.test(String(cell)));
  return areDays ? labels.map((label) => label.slice(0, DATE_LENGTH)) : labels;
}

/** @param {Table} table @param {Chart} chart @param {Cell[]} row */
function apartNote({ columns }, { series }, row) {
  const values = series.map(({ column }) => `${columns[column]} ${cellText(row[column])}`);
  return t("chart.apart", { column: columns[0], values: values.join(", ") });
}

/**
 * `apart` tells of the row of a line that has no period, and is otherwise empty.
 * @param {Table} table
 * @param {Chart} chart
 * @returns {{ panels: Panel[], apart: string }}
 */
export function figureOf(table, chart) {
  const { columns, meanings, rows } = table;
  const all = rows.map((row, index) => ({ row, place: placeOf(chart, row[0], index) }));
  const points = all.filter(({ place }) => Number.isFinite(place));
  points.sort((left, right) => left.place - right.place);
  const shared = {
    axis: columns[0],
    labels: labelsOf(points.map(({ row }) => row[0])),
    places: points.map(({ place }) => place),
    isOverTime: chart.kind === "line",
    isStacked: chart.series.some(({ panel }) => panel > 0),
  };
  /** @type {Panel[]} */
  const panels = [];
  for (const { column, panel, unit, divisor = 1 } of chart.series) {
    const name = unit ? `${columns[column]} (${term("unit", unit)})` : columns[column];
    const amounts = points.map(({ row }) => amountOf(row[column], meanings?.[column]) / divisor);
    const values = amounts.map((amount) => (Number.isFinite(amount) ? amount : null));
    panels[panel] ??= { ...shared, series: [] };
    panels[panel].series.push({ name, column, values });
  }
  const unplaced = chart.kind === "line" && rows.find((row) => row[0] === null);
  return { panels, apart: unplaced ? apartNote(table, chart, unplaced) : "" };
}
