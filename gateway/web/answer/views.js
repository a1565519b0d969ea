// An answer as a value, a sentence, a table, or a chart of the reader's choice.
import { actionButton, segmented } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { cellText } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { titleOf } from "../core/notices.js";
import { holdsNumbers, inOwnZone } from "../core/values.js";
import { canDraw, chart, isChart } from "./chart.js";
import { drawingOf, kindsFor, numberColumns, repeatsValues, usualColumns } from "./choice.js";
import { exactSwitch, isRounded, numberView } from "./numbers.js";
import { pagedTable } from "./pages.js";
import { savePicture } from "./picture.js";
import { resultTable } from "./table.js";

/** @import { Answer, Run } from "../core/types.js" */
/** @import { Columns } from "./choice.js" */

/** @param {Answer} answer @param {Columns} chosen @param {(changed: Columns) => void} onChange */
function columnChooser(answer, chosen, onChange) {
  const options = answer.columns.map((name, value) =>
    h("option", { value, selected: value === chosen.axis }, name),
  );
  const axis = h("select", {}, options);
  const boxes = numberColumns(answer).map((value) =>
    h("input", { type: "checkbox", value, checked: chosen.series.includes(value) }),
  );
  const ticks = boxes.map((box) =>
    h("label", { class: "tick" }, box, answer.columns[Number(box.value)]),
  );
  function onchange() {
    const series = boxes.filter((box) => box.checked).map((box) => Number(box.value));
    onChange({ axis: Number(axis.value), series });
  }
  return h(
    "div",
    { class: "chooser", hidden: true, onchange },
    h("label", {}, h("small", {}, t("chart.axis")), axis),
    h(
      "div",
      { role: "group", "aria-label": t("chart.values") },
      h("small", {}, t("chart.values")),
      ticks,
    ),
  );
}

/** A picture travels without its page, so what to beware of goes with it. @param {Run} run @param {HTMLElement} stage */
function pictureButton({ id, question, warnings = [] }, stage) {
  const errors = h("div");
  const cautions = warnings.filter(({ kind }) => kind === "doubt" || kind === "truncated");
  const button = actionButton([icon("download"), "PNG"], errors, () => {
    const notes = [...stage.querySelectorAll(".apart")].map((note) => note.textContent ?? "");
    const words = [question ?? "", ...cautions.map(titleOf), ...notes];
    return savePicture(stage, words, `askq-${id}.png`);
  });
  return { button, errors };
}

/** @param {Run} run @param {Answer} answer @param {Columns} usual @param {string} firstView */
function chartOrTable(run, answer, usual, firstView) {
  const draft = `view/${run.id}`;
  /** @type {Columns & { view: string }} */
  let chosen = drafts.get(draft) ?? { ...usual, view: firstView };
  /** @type {HTMLElement | undefined} */
  let table;
  const strip = h("div");
  const stage = h("div");
  const picture = pictureButton(run, stage);

  function showView() {
    const kind = kindsFor(answer, chosen).find((each) => each === chosen.view);
    picture.button.hidden = !kind;
    if (!kind) {
      table ??= resultTable(answer);
      fill(stage, isChart(chosen.view) && h("p", { class: "apart" }, t("chart.none")), table);
      return;
    }
    const { table: data, plan } = drawingOf(answer, kind, chosen);
    const repeats = kind === "bar" && repeatsValues(answer, chosen.axis);
    fill(stage, chart(kind, data, plan), repeats && h("p", { class: "apart" }, t("chart.repeats")));
  }

  function showAll() {
    const views = [...kindsFor(answer, chosen), /** @type {const} */ ("table")];
    const choices = views.map((view) => ({ value: view, text: term("view", view), icon: view }));
    const shown = views.find((view) => view === chosen.view) ?? "table";
    const onView = (/** @type {string} */ view) => choose({ view }, showView);
    fill(strip, segmented(t("view.label"), choices, shown, onView));
    showView();
  }

  /** @param {Partial<typeof chosen>} change @param {() => void} show */
  function choose(change, show) {
    chosen = { ...chosen, ...change };
    drafts.set(draft, chosen);
    show();
  }

  const chooser = columnChooser(answer, chosen, (columns) => {
    const kinds = kindsFor(answer, columns);
    const view = kinds.find((kind) => kind === chosen.view) ?? kinds[0] ?? "bar";
    choose({ ...columns, view }, showAll);
  });
  const unfold = h(
    "button",
    { type: "button", class: "button", "aria-expanded": "false" },
    icon("sliders"),
    h("span", {}, t("chart.columns")),
  );
  unfold.addEventListener("click", () => {
    chooser.hidden = !chooser.hidden;
    unfold.ariaExpanded = String(!chooser.hidden);
  });
  showAll();
  const tools = h("div", { class: "tools" }, strip, unfold, picture.button);
  return h("div", { class: "views" }, tools, chooser, picture.errors, stage);
}

/** @param {Answer} answer */
function scalarView(answer) {
  const [[cell]] = answer.rows;
  const isNumber = cell !== null && holdsNumbers(answer, 0) && !answer.meanings?.[0];
  const value = h("strong", {}, isNumber ? numberView(cell, false) : cellText(cell));
  return h(
    "div",
    { class: "rows" },
    h("p", { class: "scalar" }, h("small", {}, answer.columns[0]), value),
    isNumber && isRounded(cell) && exactSwitch((isExact) => fill(value, numberView(cell, isExact))),
  );
}

/** What Python prints in columns needs letters of one width. @param {string} text */
const sentenceView = (text) =>
  text.trim().includes("\n") && /\S( {2,}|\t)\S/.test(text)
    ? h("pre", { class: "sentence columns", tabindex: 0 }, text)
    : h("p", { class: "sentence" }, text);

/** @param {Run} run @param {Answer} stored @param {boolean} hasFigure Python has drawn it already. */
export function answerView(run, stored, hasFigure) {
  const answer = inOwnZone(stored);
  if (answer.rows.length < answer.row_count) return pagedTable(run.id, answer);
  if (answer.rows.length === 0) return h("p", { class: "sentence" }, t("answer.empty"));
  if (answer.format === "sentence") return sentenceView(cellText(answer.rows[0][0]));
  if (answer.format === "scalar") return scalarView(answer);
  const usual = canDraw && usualColumns(answer);
  if (!usual) return resultTable(answer);
  return chartOrTable(run, answer, usual, (!hasFigure && answer.chart?.kind) || "table");
}
