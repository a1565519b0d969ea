// A number in an answer: rounded for reading, with the exact value at hand.
import { h } from "../core/dom.js";
import { groupedNumber, readable } from "../core/format.js";
import { t } from "../core/i18n.js";

/** @import { Cell } from "../core/types.js" */

/** @param {Cell} cell */
export const isRounded = (cell) => readable(cell) !== String(cell);

/** @param {Cell} cell @param {boolean} isExact */
export function numberView(cell, isExact) {
  if (isExact || !isRounded(cell)) return groupedNumber(String(cell));
  const title = t("number.exactly", { value: String(cell) });
  return h("data", { value: String(cell), title }, groupedNumber(readable(cell)));
}

/** A touch screen shows no titles. @param {(isExact: boolean) => void} onChoice */
export function exactSwitch(onChoice) {
  const box = h("input", { type: "checkbox" });
  box.addEventListener("change", () => onChoice(box.checked));
  return h("label", { class: "tick exact" }, box, t("number.exact"));
}
