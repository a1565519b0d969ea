// Pieces that the pages beside the chat share.
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";

/** @import { Child } from "../core/dom.js" */
/** @import { IconName } from "../core/icons.js" */
/** @import { Identity } from "../core/types.js" */

/**
 * @param {{ title: string, lead?: string, action?: Child }} heading
 * @param {...(Child | Child[])} content
 */
export function page({ title, lead, action }, ...content) {
  const words = h("div", {}, h("h1", {}, title), lead && h("p", {}, lead));
  return h("div", { class: "page" }, h("header", {}, words, action), ...content);
}

/** @param {IconName} picture @param {string} title @param {string} text @param {Child} [action] */
export const emptyState = (picture, title, text, action) =>
  h("div", { class: "empty" }, icon(picture), h("h1", {}, title), h("p", {}, text), action);

export const connectLink = () =>
  h("a", { class: "button primary", href: "#/connect" }, icon("plus"), t("connect.title"));

/** @param {Identity} me */
export function noDatabases({ admin }) {
  const text = t(admin ? "databases.noneAdmin" : "databases.noneMember");
  return emptyState("database", t("databases.none"), text, admin && connectLink());
}

/** @param {string} label @param {string} value @param {...Child} details */
export const statistic = (label, value, ...details) =>
  h("section", { class: "card statistic" }, h("h2", {}, label), h("strong", {}, value), ...details);

/** @param {string} label @param {number} share */
export const meter = (label, share) => h("progress", { value: share, max: 1, "aria-label": label });

export const showPageAgain = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** @param {string[]} names @param {string} chosen @param {(name: string) => void} onChoice */
export function databasePicker(names, chosen, onChoice) {
  const options = names.map((name) => h("option", { selected: name === chosen }, name));
  const select = h("select", { "aria-label": t("chat.database") }, options);
  select.addEventListener("change", () => onChoice(select.value));
  return h("div", { class: "picker" }, icon("database"), select);
}

/** Fired on the window when a number in the navigation may have changed. */
export const COUNTS_CHANGED = "countschanged";
export const recount = () => dispatchEvent(new Event(COUNTS_CHANGED));
