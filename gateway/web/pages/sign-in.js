// Asks for an API key.
import { field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { errorNotice } from "../core/notices.js";
import { preferences } from "../core/preferences.js";
import { brand, languagePicker, themeButton } from "./appearance.js";

/** @param {unknown} error Why the last key did not work, if one was tried. @param {() => void} restart */
export function signInPage(error, restart) {
  const key = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    value: preferences.get("key"),
  });
  requestAnimationFrame(() => key.focus());
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    preferences.set("key", key.value.trim());
    restart();
  }
  const form = h(
    "form",
    { class: "card form", onsubmit },
    h("h1", {}, t("signIn.title")),
    Boolean(error) && errorNotice(error),
    field(t("signIn.key"), key, t("signIn.hint")),
    h("button", { class: "button primary" }, t("signIn.submit")),
  );
  const choices = h("div", { class: "row" }, languagePicker(restart), themeButton(restart));
  return h("main", { class: "sign-in" }, brand(), form, choices);
}
