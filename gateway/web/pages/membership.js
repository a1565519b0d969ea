// Lists, groups and attributes, as the pages for people and grants take and show them.
import { ApiError } from "../core/api.js";
import { field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t } from "../locales/access.js";

export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** @param {FormData} values @param {string} name */
export const textOf = (values, name) => String(values.get(name) ?? "").trim();

/** One item a line, since a group's name or a pattern may hold a comma. @param {string} text */
export const linesOf = (text) => text.split("\n").flatMap((line) => line.trim() || []);

/** @param {string} label @param {string} name @param {string} placeholder @param {string} hint */
export const linesField = (label, name, placeholder, hint) =>
  field(label, h("textarea", { ...VERBATIM, name, placeholder, rows: 1 }), hint);

export const groupsField = () =>
  linesField(t("people.groups"), "groups", "sales", t("people.groupsHint"));

export const attributesField = () =>
  linesField(t("people.attributes"), "attributes", "region=EMEA", t("people.attributesHint"));

/** @param {FormData} values @returns {Record<string, string>} */
export function attributesOf(values) {
  const pairs = new Map();
  for (const line of linesOf(textOf(values, "attributes"))) {
    const [name, ...rest] = line.split("=");
    if (rest.length === 0 || pairs.has(name.trim())) {
      throw new ApiError({ kind: "invalid_request", message: t("people.badAttribute", { line }) });
    }
    pairs.set(name.trim(), rest.join("=").trim());
  }
  return Object.fromEntries(pairs);
}

/** @param {Record<string, string>} [attributes] */
export const assignments = (attributes = {}) =>
  Object.entries(attributes).map(([name, value]) => `${name}=${value}`);

/** @param {string[]} texts */
export const tags = (texts) =>
  h(
    "div",
    { class: "tags" },
    texts.map((text) => h("span", { class: "tag" }, text)),
  );
