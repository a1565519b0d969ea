// Line, bar, pie and scatter charts, drawn by Chart.js.
import { h } from "../core/dom.js";
import { cellText, percent } from "../core/format.js";
import { language, t } from "../core/i18n.js";

/** @import { Cell, Table } from "../core/types.js" */
/** @typedef {"line" | "bar" | "pie" | "scatter"} ChartKind */
/** @typedef {{ type: string, data: object, options: object }} Drawing */

/** Each stands out on the light and on the dark theme. */
const COLOURS =
  "#14a394 #6d7ff2 #eba234 #e0688c #4aa8e0 #8fb840 #a877de #e5794a #7d8b99 #c9b037".split(" ");
const LABEL_MAX_CHARACTERS = 28;
const UPRIGHT_BARS_MAX_CHARACTERS = 60;
const SIDEWAYS_BARS_MAX = 40;
const LINE_TICKS = 8;
const DOTTED_LINE_MAX_POINTS = 40;

/** Set by /web/chart.js, which is absent where the package is not installed. */
const { Chart } = /** @type {any} */ (globalThis);
export const canDraw = Boolean(Chart);

/** @param {number} index */
const colour = (index) => COLOURS[index % COLOURS.length];

/** @param {Cell} cell */
const toNumber = (cell) => (cell !== null && Number.isFinite(Number(cell)) ? Number(cell) : null);

/** @param {string} label */
const shortened = (label) =>
  label.length > LABEL_MAX_CHARACTERS ? `${label.slice(0, LABEL_MAX_CHARACTERS - 1)}…` : label;

/** @param {Table} table */
const labelsOf = ({ rows }) => rows.map((row) => cellText(row[0]));

/** @param {Table} table */
const seriesOf = ({ columns, rows }) =>
  columns.slice(1).map((label, index) => ({
    label,
    data: rows.map((row) => toNumber(row[index + 1])),
    backgroundColor: colour(index),
    borderColor: colour(index),
  }));

/** @param {string} title Empty for none. */
const valueAxis = (title) => ({
  type: "linear",
  grid: { drawBorder: false, drawTicks: false },
  ticks: { padding: 8, maxTicksLimit: 6 },
  title: { display: title !== "", text: title },
});

/** With one series there is no legend, so the axis names it. @param {Table} table */
const seriesAxis = ({ columns }) => valueAxis(columns.length === 2 ? columns[1] : "");

/** Labels that would crowd the bottom axis go down the side. @param {Table} table */
const isSideways = (table) =>
  table.rows.length <= SIDEWAYS_BARS_MAX &&
  labelsOf(table).join("").length > UPRIGHT_BARS_MAX_CHARACTERS;

/** @param {Table} table @returns {Drawing} */
function bar(table) {
  const labels = labelsOf(table);
  /** @param {number} index */
  const callback = (index) => shortened(labels[index]);
  const names = { grid: { display: false }, ticks: { callback } };
  const datasets = seriesOf(table).map((one) => ({ ...one, borderRadius: 5, maxBarThickness: 56 }));
  const values = seriesAxis(table);
  const options = isSideways(table)
    ? { indexAxis: "y", scales: { x: values, y: names } }
    : { scales: { x: names, y: values } };
  return { type: "bar", data: { labels, datasets }, options };
}

/**
 * Where each label lies along the axis, so that a gap in time shows as one.
 * @param {string[]} labels
 */
function positionsOf(labels) {
  const positions = labels.map((label) =>
    /^\d{4}-\d\d/.test(label) ? Date.parse(label) : Number(label),
  );
  return positions.every(Number.isFinite) ? positions : labels.map((_, index) => index);
}

/** @param {Table} table @returns {Drawing} */
function line(table) {
  const labels = labelsOf(table);
  const positions = positionsOf(labels);
  const labelAt = new Map(positions.map((position, index) => [position, labels[index]]));
  // A shaded area reads as an amount, so it needs an axis from zero, which flattens a narrow range.
  const values = table.rows.map((row) => Number(row[1])).sort((a, b) => a - b);
  const shaded = table.columns.length === 2 && values[0] <= values[values.length - 1] / 2;
  const datasets = seriesOf(table).map((one) => ({
    ...one,
    data: one.data.map((y, index) => ({ x: positions[index], y })).sort((a, b) => a.x - b.x),
    fill: shaded && {
      target: "origin",
      above: `${one.borderColor}1f`,
      below: `${one.borderColor}1f`,
    },
    borderWidth: 2.5,
    pointRadius: labels.length > DOTTED_LINE_MAX_POINTS ? 0 : 2.5,
    cubicInterpolationMode: "monotone",
  }));
  const stride = Math.ceil(labelAt.size / LINE_TICKS);
  const marked = [...labelAt.keys()].sort((a, b) => a - b).filter((_, at) => at % stride === 0);
  const x = {
    type: "linear",
    bounds: "data",
    grid: { display: false },
    afterBuildTicks: (/** @type {{ ticks: object[] }} */ axis) => {
      axis.ticks = marked.map((value) => ({ value }));
    },
    ticks: { maxRotation: 0, callback: (/** @type {number} */ at) => labelAt.get(at) },
  };
  /** @param {{ parsed: { x: number } }[]} points */
  const title = (points) => labelAt.get(points[0].parsed.x);
  const options = {
    scales: { x, y: { ...seriesAxis(table), beginAtZero: shaded } },
    interaction: { mode: "index", intersect: false },
    plugins: { tooltip: { callbacks: { title } } },
  };
  return { type: "line", data: { datasets }, options };
}

/** @param {Table} table @returns {Drawing} */
function pie(table) {
  const [{ data }] = seriesOf(table);
  const backgroundColor = data.map((_, index) => colour(index));
  const datasets = [{ data, backgroundColor, borderWidth: 0 }];
  const options = { cutout: "58%", plugins: { legend: { display: true, position: "right" } } };
  const whole = data.map(Number).reduce((sum, part) => sum + part, 0) || 1;
  const labels = labelsOf(table).map(
    (label, index) => `${shortened(label)} · ${percent(Number(data[index]) / whole)}`,
  );
  return { type: "doughnut", data: { labels, datasets }, options };
}

/** @param {Table} table @returns {Drawing} */
function scatter({ columns, rows }) {
  const data = rows.map((row) => ({ x: toNumber(row[0]), y: toNumber(row[1]) }));
  const datasets = [{ data, backgroundColor: `${colour(0)}b3`, borderWidth: 0, pointRadius: 4 }];
  const options = { scales: { x: valueAxis(columns[0]), y: valueAxis(columns[1]) } };
  return { type: "scatter", data: { datasets }, options };
}

const DRAWINGS = { bar, line, pie, scatter };

/** @param {string} format @returns {format is ChartKind} */
export const isChart = (format) => Object.hasOwn(DRAWINGS, format);

/** @param {HTMLCanvasElement} canvas @param {ChartKind} kind @param {Table} table */
function draw(canvas, kind, table) {
  const style = getComputedStyle(canvas);
  Chart.defaults.color = style.color;
  Chart.defaults.borderColor = style.borderColor;
  Chart.defaults.font.family = style.fontFamily;
  const legend = {
    display: table.columns.length > 2,
    labels: { usePointStyle: true, boxHeight: 7 },
  };
  const shared = { locale: language(), animation: false, maintainAspectRatio: false };
  const drawing = DRAWINGS[kind](table);
  const options = Chart.helpers.merge({ ...shared, plugins: { legend } }, drawing.options);
  return new Chart(canvas, { ...drawing, options });
}

/** A chart takes its colours from the page, so it lives only while it is in the page. */
class ChartBox extends HTMLElement {
  /** @param {ChartKind} kind @param {Table} table */
  constructor(kind, table) {
    super();
    this.kind = kind;
    this.table = table;
  }

  connectedCallback() {
    const label = t("chart.label", {
      columns: this.table.columns.join(", "),
      rows: this.table.rows.length,
    });
    const canvas = h("canvas", { role: "img", "aria-label": label, "data-kind": this.kind });
    if (this.kind === "bar" && isSideways(this.table)) {
      this.style.setProperty("--bars", String(this.table.rows.length));
    }
    this.replaceChildren(canvas);
    this.chart = draw(canvas, this.kind, this.table);
  }

  disconnectedCallback() {
    this.chart?.destroy();
  }
}
customElements.define("chart-box", ChartBox);

/** @param {ChartKind} kind @param {Table} table @returns {HTMLElement} */
export const chart = (kind, table) => new ChartBox(kind, table);
