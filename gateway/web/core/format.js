// Numbers, times and cells as text.
import { language } from "./i18n.js";

/** @import { Cell } from "./types.js" */

/** A double holds 15 digits for certain; any more are the noise of binary arithmetic. */
const FLOAT_DIGITS = 15;
/** Sums gather noise in the digits past these. */
const STEADY_DIGITS = 12;
/** A fraction that ends within this many places was probably stored so, as a coordinate is. */
const STORED_PLACES_MAX = 6;
const ROUNDED_PLACES = 4;

/** @param {string} type */
export const isNumeric = (type) => ["integer", "float", "decimal"].includes(type);

/** @param {Cell} cell */
export function cellText(cell) {
  const isFloat = typeof cell === "number" && !Number.isInteger(cell);
  return isFloat ? String(Number(cell.toPrecision(FLOAT_DIGITS))) : String(cell ?? "NULL");
}

/** @param {string} text */
export const decimalPlaces = (text) => /\.(\d+)$/.exec(text)?.[1].length ?? 0;

/** A number's text without noise, and with a fraction that never ends cut short. @param {Cell} cell */
export function readable(cell) {
  const value = Number(cell);
  const wholeDigits = Math.floor(Math.log10(Math.abs(value))) + 1;
  const isLong = decimalPlaces(String(cell)) > (typeof cell === "number" ? 0 : STORED_PLACES_MAX);
  if (!isLong || !Number.isFinite(value) || wholeDigits + 2 > FLOAT_DIGITS) return String(cell);
  const steady = String(Number(value.toPrecision(Math.max(STEADY_DIGITS, wholeDigits + 2))));
  if (decimalPlaces(steady) <= STORED_PLACES_MAX && !steady.includes("e")) return steady;
  const digits = Math.min(Math.max(wholeDigits, 0) + ROUNDED_PLACES, FLOAT_DIGITS);
  return String(Number(value.toPrecision(digits)));
}

/** For a search that ignores case and accents. @param {string} text */
export const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * A number with its digits grouped and none lost. A year, having four, stays as it is.
 * @param {Cell} cell
 */
export function groupedNumber(cell) {
  const parts = /^(-?)(\d+)(?:\.(\d+))?$/.exec(cellText(cell));
  if (!parts) return cellText(cell);
  const [, sign, whole, fraction] = parts;
  const grouped = whole.length > 4 || fraction ? BigInt(whole).toLocaleString(language()) : whole;
  const point = (0.5).toLocaleString(language())[1];
  return sign + grouped + (fraction ? point + fraction : "");
}

/** @param {number} value @param {Intl.NumberFormatOptions} [options] */
export const number = (value, options) => value.toLocaleString(language(), options);

/** @param {number} share @param {number} [digits] */
export const percent = (share, digits = 0) =>
  number(share, { style: "percent", maximumFractionDigits: digits });

/** @param {number} ms */
export function duration(ms) {
  const [value, unit] = ms < 1000 ? [ms, "millisecond"] : [ms / 1000, "second"];
  return number(value, { style: "unit", unit, maximumFractionDigits: value < 10 ? 1 : 0 });
}

/** @param {string} iso */
export const dateTime = (iso) =>
  new Date(iso).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });

/** Such as "1 min 5 sec". @param {number} ms */
export function elapsed(ms) {
  const seconds = Math.floor(ms / 1000);
  const rest = number(seconds % 60, { style: "unit", unit: "second" });
  if (seconds < 60) return rest;
  return `${number(Math.floor(seconds / 60), { style: "unit", unit: "minute" })} ${rest}`;
}
