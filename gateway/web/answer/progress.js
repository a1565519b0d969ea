// A run under way: its steps as they change, and a button that cancels it.
import { api, path } from "../core/api.js";
import { actionButton } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { Stopwatch } from "../core/waiting.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Run, Step } from "../core/types.js" */

/** @param {string} state @param {string} text */
function line(state, text) {
  const mark = state === "success" ? icon("check") : state === "failed" && icon("close");
  return h("li", { "data-state": state }, h("span", { class: "mark" }, mark), text);
}

/** @param {Run} run @param {Step} step */
function stepLine(run, step) {
  const description = run.plan?.blocks?.find((block) => block.id === step.id)?.description;
  const kind = t(step.type === "sql" ? "working.query" : "working.python");
  return line(step.state, `${kind}: ${description || step.id}`);
}

/** @param {Run} run */
function lines(run) {
  if (run.state === "pending") return [line("executing", t("progress.pending"))];
  if (run.state === "planning") {
    return [line("executing", t(run.usage?.repairs ? "progress.repairing" : "progress.planning"))];
  }
  const steps = run.steps ?? [];
  const allDone = steps.length > 0 && steps.every((step) => step.state === "success");
  return [
    run.question && line("success", t("progress.planned")),
    ...steps.map((step) => stepLine(run, step)),
    allDone && line("executing", t("progress.finishing")),
  ];
}

/** @param {Run} run */
export function progressCard(run) {
  const list = h("ol", { role: "status" });
  const reason = h("p", { class: "reason doubt" });
  const errors = h("div");
  const cancel = actionButton([t("progress.cancel")], errors, () =>
    api.post(path`/runs/${run.id}/cancel`, {}, { isHarmless: true }),
  );
  /** A screen reader reads out what is filled in, so an unchanged list is left alone. @param {Child[]} items */
  function show(items) {
    const changed = h("ol", { role: "status" }, items);
    if (!changed.isEqualNode(list)) fill(list, [...changed.children]);
  }
  /** @param {Run} changed */
  function update(changed) {
    show(lines(changed));
    fill(reason, changed.waiting && t("progress.held", { reason: changed.waiting }));
  }
  /** What the run is doing is no longer known. */
  function lose() {
    show([line("executing", t("progress.lost"))]);
    fill(reason);
  }
  update(run);
  const watch = new Stopwatch(Date.parse(run.created_at));
  const element = h("div", { class: "card progress" }, list, watch, cancel, reason, errors);
  return { element, update, lose };
}
