// The interface's words, in the language that the user chose or the browser asks for.
import { en } from "../locales/en.js";
import { fr } from "../locales/fr.js";
import { ru } from "../locales/ru.js";
import { preferences } from "./preferences.js";

/** @import { Messages, PluralForms } from "../locales/en.js" */
/** @typedef {Record<string, string | PluralForms>} Words */

/** @satisfies {Record<string, Messages>} */
export const LOCALES = { en, ru, fr };
/** @typedef {keyof typeof LOCALES} Language */

export function language() {
  const wanted = [preferences.get("language"), ...navigator.languages];
  const found = wanted.map((tag) => tag.split("-")[0]).find((code) => code in LOCALES);
  return /** @type {Language} */ (found ?? "en");
}

/**
 * `t` and `term` over one feature's own words and the shared ones. The type checker holds each
 * language to the keys of the English.
 * @template {Words} English
 * @param {{ en: English } & Record<Language, Record<keyof NoInfer<English>, Words[string]>>} own
 */
export function vocabulary(own) {
  /** @param {string} key @returns {Words[string] | undefined} */
  function find(key) {
    /** @type {Words[]} */
    const [feature, shared] = [own[language()], LOCALES[language()]];
    return feature[key] ?? shared[key];
  }

  /**
   * Fills each {name} from `values`. A message with plural forms picks one by `values.count`.
   * @param {(keyof English | keyof Messages) & string} key
   * @param {Record<string, string | number>} [values]
   */
  function t(key, values = {}) {
    const code = language();
    const message = find(key) ?? key;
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
  const term = (group, name) =>
    find(`${group}.${name}`) ? t(`${group}.${name}`) : name.replaceAll("_", " ");

  return { t, term };
}

export const { t, term } = vocabulary({ en: {}, ru: {}, fr: {} });
