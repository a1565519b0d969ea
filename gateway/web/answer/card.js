// A run's answer, what to beware of, and what can be done with it.
import { api, path } from "../core/api.js";
import { actionButton } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { duration, percent } from "../core/format.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { Stopwatch } from "../core/waiting.js";
import { BUTTONS, MARKS } from "./actions.js";
import { basisView } from "./basis.js";
import { EDITED } from "./edits.js";
import { figures } from "./files.js";
import { answerView } from "./views.js";
import { workingView } from "./working.js";

/** @import { Run } from "../core/types.js" */
/** @import { ActionContext } from "./actions.js" */
/** @typedef {Pick<ActionContext, "me" | "thread" | "marks">} Surroundings */

/** These end a run without anything having gone wrong. */
const CALM_ERRORS = ["cancelled", "needs_clarification", "unanswerable"];
/** A request to change the data ends in one of these. */
const REFUSALS = ["invalid_sql", "invalid_plan", "repair_failed", "unanswerable"];

/** @param {Run} run */
function notices({ error, warnings = [] }) {
  const tone = error && CALM_ERRORS.includes(error.kind) ? "info" : "error";
  return [
    error && notice(tone, error, REFUSALS.includes(error.kind) ? t("answer.unchanged") : ""),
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

/** Holds the caption's place, so that the rows stay where they are. @param {Run} run @param {HTMLElement} errors */
function awaitedCaption({ id, waiting, created_at: start }, errors) {
  const skip = actionButton([t("progress.skip")], errors, () =>
    api.post(path`/runs/${id}/cancel`, {}, { isHarmless: true }),
  );
  return h(
    "div",
    { class: "awaited", "data-state": "executing" },
    h("span", { class: "mark" }),
    h("span", { role: "status" }, t("progress.caption")),
    waiting && h("small", { class: "doubt" }, t("progress.held", { reason: waiting })),
    new Stopwatch(Date.parse(start)),
    skip,
  );
}

/** @param {Surroundings} surroundings @param {HTMLElement} card @param {HTMLElement} panel @returns {ActionContext} */
function actionContext(surroundings, card, panel) {
  return {
    ...surroundings,
    card,
    errors: h("div"),
    openPanel(form) {
      fill(panel, form);
      form
        .querySelector("textarea, input")
        ?.closest("label")
        ?.control?.focus({ preventScroll: true });
      form.scrollIntoView({ block: "nearest" });
    },
    closePanel() {
      fill(panel);
      card.focus({ preventScroll: true });
    },
    restorePanel: (open) => card.isConnected || open(),
  };
}

/**
 * `update` takes the same run at a later time, and leaves the table or chart as the user has it.
 * @param {Run} first
 * @param {Surroundings} surroundings
 */
export function answerCard(first, surroundings) {
  const element = h("div", { class: "card answer", tabindex: -1 });
  const heading = h("div", { class: "heading" });
  const footer = h("footer");
  const marks = h("div", { class: "marks" });
  const panel = h("div");
  const context = actionContext(surroundings, element, panel);
  const pictures = figures(first);
  const view = first.answer && [
    answerView(first, first.answer, pictures.length > 0),
    basisView(first),
  ];
  element.append(
    h("div", { class: "content" }, heading, pictures, view, footer, marks, panel, context.errors),
  );
  let run = first;
  let shownState = "";
  /** @type {HTMLDetailsElement | undefined} */
  let working;

  function showActions() {
    const buttons = BUTTONS.flatMap((action) => action(run, context));
    fill(footer, facts(run), h("div", { class: "row" }, buttons));
    fill(
      marks,
      MARKS.flatMap((mark) => mark(run, context)),
    );
  }

  /** @param {Run} changed */
  function update(changed) {
    const state = JSON.stringify([changed.finished_at, changed.waiting, changed.warnings]);
    if (state === shownState) return;
    [run, shownState] = [changed, state];
    element.dataset.state = run.state;
    const caption = run.answer?.caption && h("p", { class: "caption" }, run.answer.caption);
    fill(heading, notices(run), run.finished_at ? caption : awaitedCaption(run, context.errors));
    showActions();
    // Open, it may have the focus.
    if (working?.open || !(run.plan || run.trace?.length)) return;
    working?.remove();
    working = workingView(run, surroundings.thread?.submit);
    element.append(working);
  }

  element.addEventListener(EDITED, showActions);
  surroundings.marks?.addEventListener("change", showActions);
  update(first);
  return { element, update };
}
