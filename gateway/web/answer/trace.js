// Where a run's time and tokens went.
import { disclosure, plainTable } from "../core/controls.js";
import { h } from "../core/dom.js";
import { duration, number } from "../core/format.js";
import { t, term } from "../core/i18n.js";

/** @import { Run, Stage } from "../core/types.js" */

/** Longer than this, a detail such as a prompt gets a section of its own. */
const INLINE_MAX_CHARACTERS = 60;

/** @param {string} name @param {unknown} value */
function detail(name, value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const label = term("trace", name);
  if (typeof value === "object" || text.length > INLINE_MAX_CHARACTERS) {
    return disclosure("nested", [label], () => h("pre", { class: "code" }, text));
  }
  if (value === true) return h("span", { class: "tag" }, label);
  return h(
    "span",
    { class: "tag" },
    `${label}: ${typeof value === "number" ? number(value) : text}`,
  );
}

/** @param {Stage} entry */
function row({ stage, ms, model, ...rest }) {
  const details = Object.entries(rest)
    .filter(([name, value]) => name !== "started_at" && value !== null && value !== false)
    .map(([name, value]) => detail(name, value));
  return [
    term("stage", stage),
    typeof ms === "number" && duration(ms),
    model,
    h("div", { class: "tags" }, details),
  ];
}

/** @param {Run} run */
export function traceView({ trace = [] }) {
  const headings = [t("trace.stage"), t("trace.time"), t("trace.model"), t("trace.details")];
  return plainTable(t("working.trace"), headings, trace.map(row));
}
