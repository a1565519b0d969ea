// A run's answer, what to beware of, and what can be done with it.
import { api, path } from "../core/api.js";
import { actionButton, segmented } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { cellText, duration, groupedNumber, isNumeric, percent } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { inOwnZone } from "../core/values.js";
import { canDraw, chart, isChart } from "./chart.js";
import { downloadButtons, figures } from "./files.js";
import { pagedTable } from "./pages.js";
import { resultTable } from "./table.js";
import { planOrQuery, workingView } from "./working.js";

/** @import { Answer, Chart, ChartKind, Run } from "../core/types.js" */

/**
 * `exampleQuestion` is what the run would be saved under; empty when it cannot be saved.
 * @typedef {{ exampleQuestion: string, submit: (request: object) => Promise<void> }} Actions
 */

const PIE_MAX_SLICES = 10;
/** These end a run without anything having gone wrong. */
const CALM_ERRORS = ["cancelled", "needs_clarification", "unanswerable"];

/** @param {Answer} answer @param {Chart} plan @returns {(ChartKind | "table")[]} */
function viewsOf({ columns, rows }, { kind }) {
  if (kind === "scatter") return ["scatter", "table"];
  if (kind === "line") return ["line", "bar", "table"];
  const shares = rows.length <= PIE_MAX_SLICES && rows.every((row) => Number(row[1]) >= 0);
  const fitsPie = kind === "pie" || (columns.length === 2 && shares);
  return fitsPie ? ["bar", "pie", "table"] : ["bar", "table"];
}

/** @param {Answer} answer @param {Chart} plan @param {string} firstView */
function chartOrTable(answer, plan, firstView) {
  const stage = h("div");
  /** @param {string} view */
  const show = (view) =>
    fill(stage, isChart(view) ? chart(view, answer, plan) : resultTable(answer));
  const choices = viewsOf(answer, plan).map((view) => ({
    value: view,
    text: term("view", view),
    icon: view,
  }));
  show(firstView);
  return h("div", { class: "views" }, segmented(t("view.label"), choices, firstView, show), stage);
}

/** @param {string} runId @param {Answer} answer @param {boolean} hasFigure Python has drawn it already. */
function answerView(runId, answer, hasFigure) {
  const { format, columns, types, rows } = answer;
  if (rows.length < answer.row_count) return pagedTable(runId, answer);
  if (rows.length === 0) return h("p", { class: "sentence" }, t("answer.empty"));
  const [[first]] = rows;
  if (format === "sentence") return h("p", { class: "sentence" }, cellText(first));
  if (format === "scalar") {
    const value = isNumeric(types[0]) ? groupedNumber(first) : cellText(first);
    return h("p", { class: "scalar" }, h("small", {}, columns[0]), h("strong", {}, value));
  }
  if (!canDraw || !answer.chart) return resultTable(answer);
  return chartOrTable(answer, answer.chart, hasFigure ? "table" : answer.chart.kind);
}

/** @param {Run} run */
function notices({ error, warnings = [] }) {
  return [
    error && notice(CALM_ERRORS.includes(error.kind) ? "info" : "error", error),
    ...warnings
      .filter((warning) => warning.kind !== "empty_result")
      .map((warning) => notice("warning", warning)),
  ];
}

/** @param {Run} run */
function facts({ answer, created_at: start, finished_at: end, warnings = [] }) {
  const doubtful = warnings.some(({ kind }) => kind === "low_confidence" || kind === "doubt");
  const rows = answer?.truncated ? "answer.firstRows" : "answer.rows";
  const trust =
    answer?.confidence_source === "agreement" ? "answer.agreement" : "answer.confidence";
  return h(
    "div",
    { class: "facts" },
    answer &&
      h("span", { class: answer.truncated && "doubt" }, t(rows, { count: answer.row_count })),
    end && h("span", {}, duration(Date.parse(end) - Date.parse(start))),
    answer?.verified && h("span", { class: "saved" }, icon("check"), t("answer.verified")),
    typeof answer?.confidence === "number" &&
      h("span", { class: doubtful && "doubt" }, t(trust, { share: percent(answer.confidence) })),
  );
}

/** @param {Run} run */
function definitions({ answer }) {
  if (!answer?.definitions?.length) return null;
  const tags = answer.definitions.map((name) => h("span", { class: "tag" }, name));
  return h("div", { class: "tags definitions" }, h("small", {}, t("answer.definitions")), tags);
}

/** @param {Run} run @param {string} question @param {HTMLElement} errors */
function saveButton({ db, plan, state, answer }, question, errors) {
  if (!question || !plan || state !== "success" || answer?.verified) return null;
  const button = actionButton([icon("check"), t("answer.save")], errors, async () => {
    await api.post(path`/databases/${db}/examples`, { question, ...planOrQuery(plan) });
    const saved = h("span", { class: "saved", tabindex: -1 }, icon("check"), t("answer.saved"));
    button.replaceWith(saved);
    saved.focus();
  });
  return button;
}

/** Holds the caption's place, so that the rows stay where they are. @param {Run} run @param {HTMLElement} errors */
function awaitedCaption({ id }, errors) {
  const skip = actionButton([t("progress.skip")], errors, () => api.post(path`/runs/${id}/cancel`));
  return h(
    "div",
    { class: "awaited", "data-state": "executing" },
    h("span", { class: "mark" }),
    h("span", { role: "status" }, t("progress.caption")),
    skip,
  );
}

/**
 * `update` takes the same run at a later time, and leaves the table or chart as the user has it.
 * @param {Run} first
 * @param {Actions} actions
 */
export function answerCard(first, { exampleQuestion, submit }) {
  const errors = h("div");
  const heading = h("div", { class: "heading" });
  const footer = h("footer");
  const pictures = figures(first);
  const content = h(
    "div",
    { class: "content" },
    heading,
    pictures,
    first.answer && answerView(first.id, inOwnZone(first.answer), pictures.length > 0),
    definitions(first),
    first.answer && footer,
    errors,
  );
  const element = h("div", { class: "card answer" }, content);
  /** @type {HTMLDetailsElement | undefined} */
  let working;

  /** @param {Run} run */
  function update(run) {
    element.dataset.state = run.state;
    const caption = run.answer?.caption && h("p", { class: "caption" }, run.answer.caption);
    fill(heading, notices(run), run.finished_at ? caption : awaitedCaption(run, errors));
    const buttons = [...downloadButtons(run, errors), saveButton(run, exampleQuestion, errors)];
    fill(footer, facts(run), h("div", { class: "row" }, buttons));
    // Open, it may hold the user's edits.
    if (working?.open || !(run.plan || run.trace?.length)) return;
    working?.remove();
    working = workingView(run, submit);
    element.append(working);
  }

  update(first);
  return { element, update };
}
