// The interface's words, in the language that the user chose or the browser asks for.
import { en } from "../locales/en.js";
import { fr } from "../locales/fr.js";
import { ru } from "../locales/ru.js";
import { preferences } from "./preferences.js";

/** @import { Messages } from "../locales/en.js" */

/** @type {Record<string, Messages>} */
export const LOCALES = { en, ru, fr };

export function language() {
  const wanted = [preferences.get("language"), ...navigator.languages];
  return wanted.map((tag) => tag.split("-")[0]).find((code) => code in LOCALES) ?? "en";
}

/**
 * Fills each {name} from `values`. A message with plural forms picks one by `values.count`.
 * @param {keyof Messages} key
 * @param {Record<string, string | number>} [values]
 */
export function t(key, values = {}) {
  const code = language();
  const message = LOCALES[code][key];
  const text =
    typeof message === "string"
      ? message
      : (message[new Intl.PluralRules(code).select(Number(values.count))] ?? message.other);
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(code));
}

/**
 * The word for a name that the server sent. A newer server may send names that we do not know.
 * @param {string} group
 * @param {string} name
 */
export function term(group, name) {
  const key = `${group}.${name}`;
  return key in en ? t(/** @type {keyof Messages} */ (key)) : name.replaceAll("_", " ");
}
