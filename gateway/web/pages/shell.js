// The frame around every page: navigation, history, and the user's choices.
import { CONVERSATION_CHANGED, createHistory } from "../chat/history.js";
import { iconButton } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { signOut } from "../core/provider.js";
import { brand, languagePicker, themeButton } from "./appearance.js";
import { createNavigation } from "./navigation.js";
import { COUNTS_CHANGED } from "./parts.js";

/** @import { Identity, Notice } from "../core/types.js" */

/** @param {Identity} me @param {() => void} redraw @param {(content: Notice) => void} warn */
function account(me, redraw, warn) {
  return h(
    "footer",
    {},
    h("p", {}, h("strong", {}, me.user), h("small", {}, me.tenant)),
    languagePicker(redraw),
    themeButton(),
    iconButton("out", t("nav.signOut"), () => signOut().catch(warn)),
  );
}

let leaveShell = new AbortController();

/** @param {Identity} me @param {() => void} redraw */
export function createShell(me, redraw) {
  leaveShell.abort();
  leaveShell = new AbortController();
  const history = createHistory();
  const onChange = (/** @type {any} */ event) => history.refresh(event.detail);
  addEventListener(CONVERSATION_CHANGED, onChange, { signal: leaveShell.signal });

  const navigation = createNavigation(me);
  addEventListener(COUNTS_CHANGED, navigation.recount, { signal: leaveShell.signal });
  const main = h("main", { tabindex: -1 });
  // On a phone the sidebar is a popover, which Escape or a tap outside it closes.
  const sidebar = h(
    "aside",
    { id: "sidebar", popover: "auto" },
    brand(),
    h("a", { class: "button", href: "#/" }, icon("plus"), t("nav.new")),
    h("div", { class: "places" }, navigation.element, history.element),
    account(me, redraw, warn),
  );
  sidebar.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) sidebar.togglePopover(false);
  });
  const menu = iconButton("menu", t("nav.menu"), () => {});
  menu.popoverTargetElement = sidebar;
  const skip = h("button", { class: "button skip", onclick: () => main.focus() }, t("nav.skip"));

  /** @param {string} name @param {HTMLElement} placeholder Shown until the page is ready. */
  function enter(name, placeholder) {
    navigation.mark(name);
    fill(main, placeholder);
  }

  /** Shown until the next page. @param {Notice} content */
  function warn(content) {
    const warning = notice("warning", content);
    warning.append(iconButton("close", t("form.close"), () => warning.remove()));
    main.prepend(h("div", { class: "banner" }, warning));
  }

  /** @param {HTMLElement} content */
  function show(content) {
    fill(main, content);
    main.scrollTo(0, 0);
    // A touch screen would cover half the page with its keyboard.
    const first = matchMedia("(pointer: fine)").matches && main.querySelector("[data-focus]");
    (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
    history.refresh();
  }

  const bar = h("header", { class: "top-bar" }, menu, brand());
  return { element: h("div", { class: "shell" }, skip, bar, sidebar, main), enter, show, warn };
}
