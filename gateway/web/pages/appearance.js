// The name, and the choices of language and theme.
import { iconButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { language, LOCALES, t } from "../core/i18n.js";
import { preferences, THEME_CHANGED } from "../core/preferences.js";

export const brand = () =>
  h("div", { class: "brand" }, h("img", { src: "/web/icon.svg", alt: "" }), "askq");

/** @param {() => void} redraw */
export function languagePicker(redraw) {
  const options = Object.entries(LOCALES).map(([code, words]) =>
    h("option", { value: code, lang: code, selected: code === language() }, String(words.language)),
  );
  const select = h("select", { id: "language", "aria-label": t("nav.language") }, options);
  select.addEventListener("change", () => {
    preferences.set("language", select.value);
    redraw();
  });
  return h("div", { class: "picker" }, select);
}

/** The style sheets follow by themselves. Charts are told. */
export function applyTheme() {
  document.documentElement.dataset.theme = preferences.get("theme");
  dispatchEvent(new Event(THEME_CHANGED));
}

const systemTheme = matchMedia("(prefers-color-scheme: dark)");
systemTheme.addEventListener("change", applyTheme);

export const themeButton = () =>
  iconButton("moon", t("nav.theme"), () => {
    const system = systemTheme.matches ? "dark" : "light";
    const next = (preferences.get("theme") || system) === "dark" ? "light" : "dark";
    // Choosing what the system has goes back to following it.
    preferences.set("theme", next === system ? "" : next);
    applyTheme();
  });
