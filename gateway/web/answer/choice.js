// Which charts some columns of an answer can make, and how each is drawn.
import { amountOf, holdsNumbers } from "../core/values.js";

/** @import { Answer, Chart, ChartKind, Table } from "../core/types.js" */
/** @typedef {{ axis: number, series: number[] }} Columns */

const BARS_MAX = 200;
const PIE_MAX_SLICES = 10;
/** Series whose sizes differ by more than this factor get panels of their own. */
const PANEL_SPREAD = 10;

/** @param {Answer} answer */
export const numberColumns = (answer) =>
  [...answer.columns.keys()].filter((column) => holdsNumbers(answer, column));

/** The server's choice, or else a first guess. Null when nothing can be drawn. @param {Answer} answer */
export function usualColumns(answer) {
  const { chart, columns, rows } = answer;
  if (chart) return { axis: 0, series: chart.series.map(({ column }) => column) };
  const numbers = numberColumns(answer);
  const last = numbers.at(-1);
  if (rows.length < 2 || columns.length < 2 || last === undefined) return null;
  const label = [...columns.keys()].find((column) => !numbers.includes(column));
  return { axis: label ?? 0, series: [last] };
}

/** @param {Answer} answer @param {Columns} chosen */
const serversChart = ({ chart }, { axis, series }) =>
  axis === 0 && String(series) === String(chart?.series.map(({ column }) => column))
    ? chart
    : undefined;

/** @param {Table} table @param {number} column */
const amounts = ({ rows, meanings }, column) =>
  rows.map((row) => amountOf(row[column], meanings?.[column]));

/** @param {Table} table @param {number} column */
export const repeatsValues = ({ rows }, column) =>
  new Set(rows.map((row) => row[column])).size < rows.length;

/** Those that would not mislead. @param {Answer} answer @param {Columns} chosen @returns {ChartKind[]} */
export function kindsFor(answer, chosen) {
  const { axis, series } = chosen;
  if (series.length === 0) return [];
  const usual = serversChart(answer, chosen)?.kind;
  const isUnique = !repeatsValues(answer, axis);
  const count = answer.rows.length;
  const areShares = series.length === 1 && amounts(answer, series[0]).every((part) => part >= 0);
  const fits = {
    bar: count <= BARS_MAX || usual === "line",
    line: isUnique,
    pie: isUnique && areShares && count <= PIE_MAX_SLICES,
    scatter: series.length === 1 && holdsNumbers(answer, axis) && !answer.meanings?.[axis],
  };
  const kinds = /** @type {ChartKind[]} */ (Object.keys(fits));
  return kinds.filter((kind) => fits[kind] || kind === usual);
}

/** Of a table whose first column is the axis. @param {Table} table @returns {Chart["series"]} */
function seriesInPanels(table) {
  /** @type {{ size: number, meaning?: string }[]} */
  const panels = [];
  return table.columns.slice(1).map((_, index) => {
    const column = index + 1;
    const meaning = table.meanings?.[column] || undefined;
    const size = amounts(table, column).reduce(
      (most, one) => Math.max(most, Math.abs(one) || 0),
      0,
    );
    let panel = panels.findIndex(
      (other) =>
        other.meaning === meaning &&
        Math.max(size, other.size) <= PANEL_SPREAD * Math.min(size, other.size),
    );
    if (panel < 0) panel = panels.push({ size, meaning }) - 1;
    return { column, panel, unit: meaning === "interval" ? "seconds" : undefined };
  });
}

/** Labels that are neither numbers nor dates stand in the order of their rows. @param {Table} table */
function placesOnLine(table) {
  const areDates = table.rows.every(([cell]) => cell === null || /^\d{4}-\d\d/.test(String(cell)));
  if (areDates || (holdsNumbers(table, 0) && !table.meanings?.[0])) return undefined;
  return table.rows.map(([cell], row) => (cell === null ? null : row));
}

/**
 * @param {Answer} answer
 * @param {ChartKind} kind
 * @param {Columns} chosen
 * @returns {{ table: Table, plan: Chart }}
 */
export function drawingOf(answer, kind, chosen) {
  const usual = serversChart(answer, chosen);
  // Periods keep their order in time when they are shown as bars.
  if (usual && (usual.kind === kind || (usual.kind === "line" && kind === "bar"))) {
    return { table: answer, plan: usual };
  }
  const order = [chosen.axis, ...chosen.series];
  /** @template Item @param {Item[]} list */
  const pick = (list) => order.map((column) => list[column]);
  const table = {
    columns: pick(answer.columns),
    types: pick(answer.types),
    meanings: answer.meanings && pick(answer.meanings),
    rows: answer.rows.map(pick),
  };
  const places = kind === "line" ? placesOnLine(table) : undefined;
  return { table, plan: { kind, places, series: seriesInPanels(table) } };
}
