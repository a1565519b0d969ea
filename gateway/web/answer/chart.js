// Line, bar, pie and scatter charts, drawn by Chart.js.
import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { language, t } from "../core/i18n.js";
import { THEME_CHANGED } from "../core/preferences.js";
import { figureOf } from "./figure.js";

/** @import { Chart as Plan, ChartKind, Table } from "../core/types.js" */
/** @import { Panel } from "./figure.js" */
/** @typedef {{ type: string, data: object, options: object }} Drawing */

/** Each stands out on the light and on the dark theme. */
const COLOURS =
  "#14a394 #6d7ff2 #eba234 #e0688c #4aa8e0 #8fb840 #a877de #e5794a #7d8b99 #c9b037".split(" ");
const LABEL_MAX_CHARACTERS = 28;
const UPRIGHT_BARS_MAX_CHARACTERS = 60;
const SIDEWAYS_BARS_MAX = 40;
const LINE_TICKS = 8;
/** Of stacked panels, so that their periods line up. */
const STACKED_AXIS_PIXELS = 96;
const DOTTED_LINE_MAX_POINTS = 40;
/** Above its legend, each line of which is as high as a sideways bar. */
const PIE_HEIGHT_IN_BARS = 8;

const phone = matchMedia("(width < 40rem)");

/** Set by /web/chart.js, which is absent where the package is not installed. */
const { Chart } = /** @type {any} */ (globalThis);
export const canDraw = Boolean(Chart);

/** @param {number} index */
const colour = (index) => COLOURS[index % COLOURS.length];

/** @param {string} label */
const shortened = (label) =>
  label.length > LABEL_MAX_CHARACTERS ? `${label.slice(0, LABEL_MAX_CHARACTERS - 1)}…` : label;

/** @param {Panel} panel */
const seriesOf = ({ series }) =>
  series.map(({ name, column, values }) => ({
    label: name,
    data: values,
    backgroundColor: colour(column - 1),
    borderColor: colour(column - 1),
  }));

/** @param {string} title Empty for none. */
const valueAxis = (title) => ({
  type: "linear",
  grid: { drawBorder: false, drawTicks: false },
  ticks: { padding: 8, maxTicksLimit: 6 },
  title: { display: title !== "", text: title },
});

/** @param {{ width: number, isHorizontal: () => boolean }} axis */
function widenToStack(axis) {
  if (!axis.isHorizontal()) axis.width = Math.max(axis.width, STACKED_AXIS_PIXELS);
}

/** With one series there is no legend, so the axis names it. @param {Panel} panel */
const seriesAxis = ({ series, isStacked }) => ({
  ...valueAxis(series.length === 1 ? series[0].name : ""),
  ...(isStacked && { afterFit: widenToStack }),
});

/** Labels that would crowd the bottom axis go down the side, unless they are periods. @param {Panel} panel */
const isSideways = ({ labels, isOverTime }) =>
  !isOverTime &&
  labels.length <= SIDEWAYS_BARS_MAX &&
  labels.join("").length > UPRIGHT_BARS_MAX_CHARACTERS;

/** @param {Panel} panel @returns {Drawing} */
function bar(panel) {
  const { labels } = panel;
  /** @param {number} index */
  const callback = (index) => shortened(labels[index]);
  const names = { grid: { display: false }, ticks: { callback } };
  const datasets = seriesOf(panel).map((one) => ({ ...one, borderRadius: 5, maxBarThickness: 56 }));
  const values = seriesAxis(panel);
  const options = isSideways(panel)
    ? { indexAxis: "y", scales: { x: values, y: names } }
    : { scales: { x: names, y: values } };
  return { type: "bar", data: { labels, datasets }, options };
}

/** @param {Panel} panel @returns {Drawing} */
function line(panel) {
  const { labels, places, series } = panel;
  const labelAt = new Map(places.map((place, index) => [place, labels[index]]));
  // A shaded area reads as an amount, so it needs an axis from zero, which flattens a narrow range.
  const values = series[0].values.filter((value) => value !== null).sort((a, b) => a - b);
  const shaded = series.length === 1 && values[0] <= values[values.length - 1] / 2;
  const datasets = seriesOf(panel).map((one) => ({
    ...one,
    data: one.data.map((y, index) => ({ x: places[index], y })),
    fill: shaded && {
      target: "origin",
      above: `${one.borderColor}1f`,
      below: `${one.borderColor}1f`,
    },
    borderWidth: 2.5,
    pointRadius: labels.length > DOTTED_LINE_MAX_POINTS ? 0 : 2.5,
  }));
  const stride = Math.ceil(labelAt.size / LINE_TICKS);
  const marked = [...labelAt.keys()].filter((_, at) => at % stride === 0);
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
    scales: { x, y: { ...seriesAxis(panel), beginAtZero: shaded } },
    interaction: { mode: "index", intersect: false },
    plugins: { tooltip: { callbacks: { title } } },
  };
  return { type: "line", data: { datasets }, options };
}

/** @param {Panel} panel @param {boolean} isNarrow @returns {Drawing} */
function pie(panel, isNarrow) {
  const [{ data }] = seriesOf(panel);
  const backgroundColor = data.map((_, index) => colour(index));
  const datasets = [{ data, backgroundColor, borderWidth: 0 }];
  // The legend may take half the height unless it is told otherwise, and then loses entries.
  const place = isNarrow
    ? { position: "bottom", align: "start", maxHeight: 1000 }
    : { position: "right" };
  const options = { cutout: "58%", plugins: { legend: { display: true, ...place } } };
  const whole = data.map(Number).reduce((sum, part) => sum + part, 0) || 1;
  const labels = panel.labels.map(
    // The isolate keeps a right-to-left label from taking in the number after it.
    (label, index) => `\u2068${shortened(label)}\u2069 · ${percent(Number(data[index]) / whole)}`,
  );
  return { type: "doughnut", data: { labels, datasets }, options };
}

/** @param {Panel} panel @returns {Drawing} */
function scatter({ axis, places, series: [{ name, values }] }) {
  const data = places.map((x, index) => ({ x, y: values[index] }));
  const datasets = [{ data, backgroundColor: `${colour(0)}b3`, borderWidth: 0, pointRadius: 4 }];
  const options = { scales: { x: valueAxis(axis), y: valueAxis(name) } };
  return { type: "scatter", data: { datasets }, options };
}

const DRAWINGS = { bar, line, pie, scatter };

/** @param {string} format @returns {format is ChartKind} */
export const isChart = (format) => Object.hasOwn(DRAWINGS, format);

/** @param {HTMLCanvasElement} canvas @param {ChartKind} kind @param {Panel} panel @param {boolean} isNarrow */
function draw(canvas, kind, panel, isNarrow) {
  const style = getComputedStyle(canvas);
  Chart.defaults.color = style.color;
  Chart.defaults.borderColor = style.borderColor;
  Chart.defaults.font.family = style.fontFamily;
  const legend = {
    display: panel.series.length > 1,
    labels: { usePointStyle: true, boxHeight: 7 },
  };
  const shared = { locale: language(), animation: false, maintainAspectRatio: false };
  const drawing = DRAWINGS[kind](panel, isNarrow);
  const options = Chart.helpers.merge({ ...shared, plugins: { legend } }, drawing.options);
  return new Chart(canvas, { ...drawing, options });
}

/** A chart takes its colours from the page, so it lives only while it is in the page. */
class ChartBox extends HTMLElement {
  /** @type {{ destroy: () => void } | undefined} */
  chart;

  /** @param {ChartKind} kind @param {Panel} panel */
  constructor(kind, panel) {
    super();
    this.kind = kind;
    this.panel = panel;
  }

  paint = () => {
    this.chart?.destroy();
    const { axis, labels, series } = this.panel;
    const label = t("chart.label", {
      columns: [axis, ...series.map(({ name }) => name)].join(", "),
    });
    const canvas = h("canvas", { role: "img", "aria-label": label, "data-kind": this.kind });
    if (this.kind === "bar" && isSideways(this.panel)) {
      this.style.setProperty("--bars", String(labels.length));
    }
    if (this.kind === "pie") {
      this.style.setProperty(
        "--bars",
        String(phone.matches ? labels.length + PIE_HEIGHT_IN_BARS : 0),
      );
    }
    this.replaceChildren(canvas);
    this.chart = draw(canvas, this.kind, this.panel, phone.matches);
  };

  connectedCallback() {
    this.paint();
    addEventListener(THEME_CHANGED, this.paint);
    phone.addEventListener("change", this.paint);
  }

  disconnectedCallback() {
    removeEventListener(THEME_CHANGED, this.paint);
    phone.removeEventListener("change", this.paint);
    this.chart?.destroy();
    this.chart = undefined;
  }
}
customElements.define("chart-box", ChartBox);

/**
 * `kind` is the plan's own, or another that the user has picked.
 * @param {ChartKind} kind
 * @param {Table} table
 * @param {Plan} plan
 */
export function chart(kind, table, plan) {
  const { panels, apart } = figureOf(table, plan);
  const boxes = panels.map((panel) => new ChartBox(kind, panel));
  return h("div", { class: "panels" }, boxes, apart && h("p", { class: "apart" }, apart));
}
