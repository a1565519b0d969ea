// The name, and the choices of language and theme.
import { iconButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { language, LOCALES, t } from "../core/i18n.js";
import { preferences } from "../core/preferences.js";

export const brand = () =>
  h("div", { class: "brand" }, h("img", { src: "/web/icon.svg", alt: "" }), "askq");

/** @param {() => void} restart */
export function languagePicker(restart) {
  const options = Object.entries(LOCALES).map(([code, words]) =>
    h("option", { value: code, lang: code, selected: code === language() }, String(words.language)),
  );
  const select = h("select", { id: "language", "aria-label": t("nav.language") }, options);
  select.addEventListener("change", () => {
    preferences.set("language", select.value);
    restart();
  });
  return h("div", { class: "picker" }, select);
}

/** @param {() => void} restart */
export function themeButton(restart) {
  const button = iconButton("moon", t("nav.theme"), () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (preferences.get("theme") || system) === "dark" ? "light" : "dark";
    // Choosing what the system has goes back to following it.
    preferences.set("theme", next === system ? "" : next);
    restart();
  });
  button.id = "theme";
  return button;
}
