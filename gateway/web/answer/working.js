// "Show working": the rationale, each block of the plan ready to edit, and the trace.
import { actionButton, disclosure, plainTable } from "../core/controls.js";
import { h } from "../core/dom.js";
import { cellText, duration } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { codeEditor } from "./code.js";
import { traceView } from "./trace.js";

/** @import { Block, Probe, Run, Step } from "../core/types.js" */
/** @typedef {NonNullable<Run["plan"]>} Plan */

/** A plan as a request or an example holds it: a lone query stands by itself. @param {Plan} plan */
export function planOrQuery(plan) {
  const [first, ...others] = plan.blocks;
  return first.type === "sql" && others.length === 0 ? { sql: first.sql } : { plan };
}

/** @param {Step} step */
function stepSummary({ state, row_count: count, ms }) {
  if (state !== "success") return term("step", state);
  const rows = typeof count === "number" && t("answer.rows", { count });
  return [rows, typeof ms === "number" && duration(ms)].filter(Boolean).join(" · ");
}

/** Edits change `block`. @param {Block} block @param {Step} [step] */
function blockView(block, step) {
  const isQuery = block.type === "sql";
  const kind = t(isQuery ? "working.query" : "working.python");
  const source = isQuery ? "sql" : "code";
  const editor = codeEditor(
    `${kind} ${block.id}`,
    String(block[source] ?? ""),
    isQuery ? "sql" : "python",
    (text) => (block[source] = text),
  );
  const heading = h(
    "header",
    {},
    h("strong", {}, kind),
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

/** @param {Run} run @param {Plan} original @param {(request: object) => Promise<void>} submit */
function planView(run, original, submit) {
  const plan = structuredClone(original);
  const errors = h("div");
  const rerun = actionButton([icon("play"), t("working.rerun")], errors, () =>
    submit(planOrQuery(plan)),
  );
  /** @param {Block} block */
  const stepOf = (block) => run.steps?.find((step) => step.id === block.id);
  return [
    ...plan.blocks.map((block) => blockView(block, stepOf(block))),
    h("div", { class: "row" }, rerun, h("small", {}, t("working.editable"))),
    errors,
  ];
}

/** @param {Run} run @param {(request: object) => Promise<void>} submit */
export function workingView(run, submit) {
  const { rationale, tables_used: tables } = run.answer ?? {};
  const tags = tables?.map((name) => h("span", { class: "tag" }, icon("table"), name)) ?? [];
  const view = disclosure("working", [t("working.show")], () => [
    rationale && h("p", { class: "rationale" }, rationale),
    tags.length > 0 && h("div", { class: "tags" }, tags),
    ...(run.probes ?? []).map(probeView),
    ...(run.plan?.blocks?.length ? planView(run, run.plan, submit) : []),
    Boolean(run.trace?.length) && disclosure("nested", [t("working.trace")], () => traceView(run)),
  ]);
  view.addEventListener("toggle", () => view.open && view.scrollIntoView({ block: "nearest" }));
  return view;
}
