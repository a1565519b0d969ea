// "Show working": the rationale, each block of the plan ready to edit, and the trace.
import { actionButton, disclosure, plainTable } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { cellText, duration } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { codeEditor } from "./code.js";
import {
  EDITED,
  editedPlan,
  isEdited,
  keepEdit,
  planOrQuery,
  sourceOf,
  undoEdits,
} from "./edits.js";
import { traceView } from "./trace.js";

/** @import { Block, Plan, Probe, Run, Step } from "../core/types.js" */
/** @typedef {(request: object) => Promise<void>} Submit */

/** @param {Step} step */
function stepSummary({ state, row_count: count, ms }) {
  if (state !== "success") return term("step", state);
  const rows = typeof count === "number" && t("answer.rows", { count });
  return [rows, typeof ms === "number" && duration(ms)].filter(Boolean).join(" · ");
}

/** With no `onEdit` it is only read. @param {Block} block @param {Step} [step] @param {(text: string) => void} [onEdit] */
function blockView(block, step, onEdit) {
  const isQuery = block.type === "sql";
  const kind = t(isQuery ? "working.query" : "working.python");
  const editor = codeEditor(`${kind} ${block.id}`, sourceOf(block), isQuery ? "sql" : "python", {
    onEdit,
  });
  editor.querySelector("textarea")?.toggleAttribute("readonly", !onEdit);
  const heading = h(
    "header",
    {},
    h("strong", {}, kind),
    step?.db && h("code", { class: "tag" }, step.db),
    h("span", {}, block.description),
    step && h("small", { "data-state": step.state }, stepSummary(step)),
  );
  const printed = step?.stdout && h("pre", { class: "code printed" }, step.stdout);
  return h("section", { class: "block" }, heading, editor, printed);
}

/** @param {Probe} probe */
function probeView({ sql, state, ms, columns = [], rows, has_more: hasMore, error }) {
  const count = rows && t(hasMore ? "answer.firstRows" : "answer.rows", { count: rows.length });
  const summary = [count ?? term("step", state), typeof ms === "number" && duration(ms)];
  const heading = h(
    "header",
    {},
    h("strong", {}, t("working.probe")),
    h("span", {}, t("working.probeWhy")),
    h("small", { "data-state": state }, summary.filter(Boolean).join(" · ")),
  );
  const cells = rows?.map((row) => row.map((cell) => cellText(cell))) ?? [];
  return h(
    "section",
    { class: "block probe" },
    heading,
    h("pre", { class: "code" }, sql),
    cells.length > 0 && plainTable(t("working.probe"), columns, cells),
    error && h("pre", { class: "code printed" }, error.message),
  );
}

/** @param {Run} run @param {Block} block */
const stepOf = (run, block) => run.steps?.find((step) => step.id === block.id);

/** @param {Run} run @param {Plan} plan @param {Submit} submit */
function planEditor(run, plan, submit) {
  const blocks = h("div", { class: "stack" });
  const errors = h("div");
  const remark = h("small");
  const rerun = actionButton([icon("play"), t("working.rerun")], errors, () =>
    submit({ ...planOrQuery(editedPlan(run, plan)), params: run.params }),
  );
  const undo = h("button", { type: "button", class: "button" }, t("working.undo"));

  function showState() {
    undo.hidden = !isEdited(run);
    remark.classList.toggle("doubt", isEdited(run));
    remark.textContent = t(isEdited(run) ? "working.edited" : "working.editable");
    blocks.dispatchEvent(new Event(EDITED, { bubbles: true }));
  }

  function showBlocks() {
    const views = editedPlan(run, plan).blocks.map((block, index) =>
      blockView(block, stepOf(run, block), (text) => {
        keepEdit(run, index, text);
        showState();
      }),
    );
    fill(blocks, views);
    showState();
  }

  undo.addEventListener("click", () => {
    undoEdits(run);
    showBlocks();
    rerun.focus();
  });
  showBlocks();
  return [blocks, h("div", { class: "row" }, rerun, undo, remark), errors];
}

/** @param {Run} run @param {Submit} [submit] */
function planSections(run, submit) {
  if (!run.plan?.blocks?.length) return [];
  if (submit) return planEditor(run, run.plan, submit);
  return run.plan.blocks.map((block) => blockView(block, stepOf(run, block)));
}

/** It opens by itself when it holds an edit. @param {Run} run @param {Submit} [submit] */
export function workingView(run, submit) {
  const rationale = run.answer?.rationale;
  const view = disclosure("working", [t("working.show")], () => [
    rationale && h("p", { class: "rationale" }, rationale),
    ...(run.probes ?? []).map(probeView),
    ...planSections(run, submit),
    Boolean(run.trace?.length) && disclosure("nested", [t("working.trace")], () => traceView(run)),
  ]);
  view.open = isEdited(run);
  const reveal = () => view.open && view.scrollIntoView({ block: "nearest" });
  view
    .querySelector("summary")
    ?.addEventListener("click", () => view.addEventListener("toggle", reveal, { once: true }));
  return view;
}
