// The rows of an answer that is too large to hold, a page at a time. The page never has them all,
// so it offers no sorting and no chart, which would speak only for a part.
import { api, path } from "../core/api.js";
import { attempt, scroller } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { errorNotice } from "../core/notices.js";
import { inOwnZone } from "../core/values.js";
import { t } from "../locales/pages.js";
import { exactSwitch } from "./numbers.js";
import { cellStyle } from "./table.js";

/** @import { Answer, Cell } from "../core/types.js" */

const PAGE_ROWS = 200;

/** @param {Answer} answer @param {Cell[][]} rows @param {boolean} isExact */
function grid(answer, rows, isExact) {
  const { alignments, rowView } = cellStyle({ ...answer, rows });
  /** @param {string} name @param {number} column */
  const heading = (name, column) => h("th", { scope: "col", class: alignments[column] }, name);
  const head = h("thead", {}, h("tr", {}, answer.columns.map(heading)));
  const body = rows.map((row) => rowView(row, isExact));
  return scroller(t("view.table"), h("table", {}, head, h("tbody", {}, body)));
}

/** @param {string} runId @param {Answer} answer With its first rows, in its own zone. */
export function pagedTable(runId, answer) {
  const total = answer.row_count;
  const lastPage = Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS;
  const stage = h("div", { class: "result" });
  const place = h("span", { role: "status" });
  const errors = h("div");
  let offset = 0;
  let latestMove = 0;
  let isExact = false;

  /** @param {number} from @param {Cell[][]} rows */
  function show(from, rows) {
    offset = from;
    fill(stage, grid(answer, rows, isExact));
    place.textContent = t("pages.place", { first: from + 1, last: from + rows.length, total });
  }

  /** @param {number} wanted */
  async function moveTo(wanted) {
    const from = Math.min(Math.max(wanted, 0), lastPage);
    const move = ++latestMove;
    const run = await api.get(`${path`/runs/${runId}`}?offset=${from}&limit=${PAGE_ROWS}`);
    if (move === latestMove) show(from, inOwnZone(run.answer).rows);
  }

  /** @param {string} label @param {() => number} target */
  function mover(label, target) {
    const button = h("button", { type: "button", class: "button" }, label);
    button.addEventListener("click", async () => {
      await attempt(button, errors, () => moveTo(target()));
      button.focus();
    });
    return button;
  }

  show(0, answer.rows.slice(0, PAGE_ROWS));
  const movers = [
    mover(t("pages.first"), () => 0),
    mover(t("pages.previous"), () => offset - PAGE_ROWS),
    mover(t("pages.next"), () => offset + PAGE_ROWS),
    mover(t("pages.last"), () => lastPage),
  ];
  const exact = exactSwitch((wanted) => {
    isExact = wanted;
    moveTo(offset).catch((error) => fill(errors, errorNotice(error)));
  });
  const mayRound = answer.types.some((type) => ["float", "decimal", "mixed"].includes(type));
  const bar = h("div", { class: "row" }, movers, place, mayRound && exact);
  return h("div", { class: "paged" }, stage, bar, h("small", {}, t("pages.why")), errors);
}
