// An answer's cells as a person reads them, and as amounts.
import { isNumeric } from "./format.js";

/** @import { Answer, Cell, Table } from "./types.js" */

const DAY_S = 86400;
/** The lengths are those of PostgreSQL's extract(epoch FROM ...). @type {Record<string, number>} */
const SECONDS_IN = { year: 365.25 * DAY_S, mon: 30 * DAY_S, day: DAY_S };
const MONEY = "money:";

/** Such as "1 year 2 mons -3 days +04:05:06.5". @param {string} text */
function intervalSeconds(text) {
  const counts = [...text.matchAll(/([+-]?\d+) (year|mon|day)/g)];
  const clock = /(-?)(\d+):(\d+):([\d.]+)/.exec(text);
  const whole = counts.reduce((sum, [, count, unit]) => sum + Number(count) * SECONDS_IN[unit], 0);
  if (!clock) return counts.length > 0 ? whole : NaN;
  const [hours, minutes, seconds] = clock.slice(2).map(Number);
  return whole + (clock[1] ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

/**
 * NaN where the cell has none. Whatever the locale, money's digits count its smallest unit.
 * @param {Cell} cell
 * @param {string} [meaning]
 */
export function amountOf(cell, meaning = "") {
  if (cell === null) return NaN;
  const text = String(cell);
  if (meaning === "interval") return intervalSeconds(text);
  if (!meaning.startsWith(MONEY)) return Number(cell);
  const size = Number(text.replace(/\D/g, "")) / 10 ** Number(meaning.slice(MONEY.length));
  return /[-(]/.test(text) ? -size : size;
}

/** SQLite calls a column of whole and fractional numbers mixed. @param {Table} table @param {number} column */
export function holdsNumbers({ types, meanings, rows }, column) {
  if (isNumeric(types[column]) || meanings?.[column]) return true;
  /** @param {Cell[]} row */
  const isNumber = (row) => row[column] === null || typeof row[column] === "number";
  return types[column] === "mixed" && rows.every(isNumber);
}

/** Null for a zone that this browser does not know. @param {string} timeZone */
function offsetFormat(timeZone) {
  try {
    return new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  } catch {
    return null;
  }
}

/** Such as 2026-09-01T00:00:00+09:00. @param {Cell} cell @param {Intl.DateTimeFormat} format */
function localTime(cell, format) {
  const utc = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?Z$/.exec(String(cell));
  if (!utc) return cell;
  const [, whole, fraction = ""] = utc;
  const moment = Date.parse(`${whole}Z`);
  const offset = format.format(moment).split("GMT")[1] || "+00:00";
  const [hours, minutes, seconds = 0] = offset.slice(1).split(":").map(Number);
  const shift = (offset[0] === "+" ? 1000 : -1000) * (hours * 3600 + minutes * 60 + seconds);
  return new Date(moment + shift).toISOString().split(".")[0] + fraction + offset;
}

/** The answer with its zoned times written as in its source's zone. @param {Answer} answer */
export function inOwnZone(answer) {
  const { timezone = "UTC", types, rows } = answer;
  const format = timezone !== "UTC" && types.includes("timestamptz") && offsetFormat(timezone);
  if (!format) return answer;
  /** @param {Cell} cell @param {number} column */
  const shown = (cell, column) =>
    types[column] === "timestamptz" ? localTime(cell, format) : cell;
  return { ...answer, rows: rows.map((row) => row.map(shown)) };
}

/** Milliseconds since 1970 of an ISO date or time. One with no zone is read as UTC. @param {string} text */
export function momentOf(text) {
  const iso = text.replace(/^(.{10}) /, "$1T").replace(/T(\d\d)$/, "T$1:00");
  const zoned = iso.replace(
    /(T.*?) ?([+-]\d\d)(?::?(\d\d))?(:\d\d)?$/,
    (_, time, hours, minutes) => `${time}${hours}:${minutes ?? "00"}`,
  );
  return Date.parse(/T[\d:.]+$/.test(zoned) ? `${zoned}Z` : zoned);
}
