// The rows of an answer that is too large to hold, a page at a time. The page never has them all,
// so it offers no sorting and no chart, which would speak only for a part.
import { api, path } from "../core/api.js";
import { attempt, scroller } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { cellText, isNumeric } from "../core/format.js";
import { inOwnZone } from "../core/values.js";
import { t } from "../locales/pages.js";

/** @import { Answer, Cell } from "../core/types.js" */

const PAGE_ROWS = 200;

/** @param {Answer} answer @param {Cell[][]} rows */
function grid({ columns, types, meanings }, rows) {
  const looks = types.map((type, column) => (isNumeric(type) || !!meanings?.[column]) && "number");
  /** @param {string} name @param {number} column */
  const heading = (name, column) => h("th", { scope: "col", class: looks[column] }, name);
  /** @param {Cell} value @param {number} column */
  const cell = (value, column) =>
    h("td", { class: looks[column] }, value === null ? h("i", {}, "NULL") : cellText(value));
  const head = h("thead", {}, h("tr", {}, columns.map(heading)));
  const body = rows.map((row) => h("tr", {}, row.map(cell)));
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

  /** @param {number} from @param {Cell[][]} rows */
  function show(from, rows) {
    offset = from;
    fill(stage, grid(answer, rows));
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
  const bar = h("div", { class: "row" }, movers, place);
  return h("div", { class: "paged" }, stage, bar, h("small", {}, t("pages.why")), errors);
}
