// Asks for an API key.
import { field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { errorNotice } from "../core/notices.js";
import { brand, languagePicker, themeButton } from "./appearance.js";

/**
 * @param {unknown} error Why the last key did not work, if one was tried.
 * @param {(key: string) => void} onKey
 * @param {() => void} redraw
 */
export function signInPage(error, onKey, redraw) {
  const key = h("input", { type: "password", autocomplete: "current-password", required: true });
  requestAnimationFrame(() => key.focus());
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    onKey(key.value.trim());
  }
  const form = h(
    "form",
    { class: "card form", onsubmit },
    h("h1", {}, t("signIn.title")),
    Boolean(error) && errorNotice(error),
    field(t("signIn.key"), key, t("signIn.hint")),
    h("button", { class: "button primary" }, t("signIn.submit")),
  );
  const choices = h("div", { class: "row" }, languagePicker(redraw), themeButton());
  return h("main", { class: "alone sign-in" }, brand(), form, choices);
}
