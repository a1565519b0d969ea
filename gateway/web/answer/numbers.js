// A number in an answer: rounded for reading, with the exact value at hand.
import { h } from "../core/dom.js";
import { decimalPlaces, groupedNumber, readable } from "../core/format.js";
import { t } from "../core/i18n.js";

/** @import { Cell } from "../core/types.js" */

/** @param {Cell} cell */
export const isRounded = (cell) => readable(cell) !== String(cell);

/** How many decimals it is shown with. @param {Cell} cell */
export const placesOf = (cell) => decimalPlaces(readable(cell));

/** Zeros fill it up to `places`, so that a column's points line up. @param {Cell} cell @param {boolean} isExact */
export function numberView(cell, isExact, places = 0) {
  const value = String(cell);
  if (isExact) return groupedNumber(value);
  const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(readable(cell)) ?? [];
  const padded = whole && places > 0 ? `${whole}.${fraction.padEnd(places, "0")}` : readable(cell);
  const shown = groupedNumber(padded);
  return isRounded(cell)
    ? h("data", { value, title: t("number.exactly", { value }) }, shown)
    : shown;
}

/** A touch screen shows no titles. @param {(isExact: boolean) => void} onChoice */
export function exactSwitch(onChoice) {
  const box = h("input", { type: "checkbox" });
  box.addEventListener("change", () => onChoice(box.checked));
  return h("label", { class: "tick exact" }, box, t("number.exact"));
}
