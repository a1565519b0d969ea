// The values of a saved question's parameters: asking for them, and showing those that a run used.
import { field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t, term } from "../locales/saved.js";

/** @import { Parameter } from "./types.js" */

/** As it would be typed. @param {unknown} value @returns {string} */
export function valueText(value) {
  if (Array.isArray(value)) {
    const items = value.map(valueText);
    return items.some((item) => item.includes(",")) ? JSON.stringify(value) : items.join(", ");
  }
  if (value && typeof value === "object" && "date" in value) return String(value.date);
  return String(value ?? "");
}

/** @param {Parameter[]} params */
export const valueFields = (params) =>
  params.map((param) => {
    const input = h("input", {
      name: `value:${param.name}`,
      placeholder: valueText(param.default),
      required: param.default === undefined && !param.optional,
      autocomplete: "off",
    });
    return field(param.name, input, term("hint", param.type));
  });

/** An empty field leaves its parameter at the default. @param {Parameter[]} params @param {FormData} form */
export const givenValues = (params, form) =>
  Object.fromEntries(
    params.map(({ name }) => [name, form.get(`value:${name}`)]).filter(([, value]) => value),
  );

/** @param {Record<string, unknown> | null} [values] */
export function valueTags(values) {
  const tags = Object.entries(values ?? {}).map(([name, value]) =>
    h("span", { class: "tag" }, `${name} = ${value === null ? t("value.none") : valueText(value)}`),
  );
  return tags.length > 0 && h("div", { class: "tags values" }, tags);
}
