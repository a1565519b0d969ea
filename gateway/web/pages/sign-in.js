// Offers the provider, if there is one, and asks for an API key.
import { field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { errorNotice } from "../core/notices.js";
import { loginUrl, rememberPlace } from "../core/provider.js";
import { t } from "../locales/provider.js";
import { brand, languagePicker, themeButton } from "./appearance.js";

/** @param {HTMLElement} keyField */
async function offerProvider(keyField) {
  const href = await loginUrl().catch(() => null);
  if (!href) return;
  const attributes = { class: "button primary", href, onclick: rememberPlace };
  const link = h("a", attributes, t("provider.button"));
  keyField.before(link, h("small", {}, t("provider.or")));
  keyField.nextElementSibling?.classList.remove("primary");
  if (!keyField.querySelector("input")?.value) link.focus();
}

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
  const keyField = field(t("signIn.key"), key, t("signIn.hint"));
  const form = h(
    "form",
    { class: "card form", onsubmit },
    h("h1", {}, t("signIn.title")),
    Boolean(error) && errorNotice(error),
    keyField,
    h("button", { class: "button primary" }, t("signIn.submit")),
  );
  offerProvider(keyField);
  const choices = h("div", { class: "row" }, languagePicker(redraw), themeButton());
  return h("main", { class: "alone sign-in" }, brand(), form, choices);
}
