// The frame around every page: navigation, history, and the user's choices.
import { CONVERSATION_CHANGED, createHistory } from "../chat/history.js";
import { iconButton } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { preferences } from "../core/preferences.js";
import { brand, languagePicker, themeButton } from "./appearance.js";

/** @import { IconName } from "../core/icons.js" */
/** @import { Identity } from "../core/types.js" */

/** @type {{ name: string, picture: IconName, forAdmins?: boolean }[]} */
const SECTIONS = [
  { name: "databases", picture: "database" },
  { name: "queues", picture: "queue" },
  { name: "usage", picture: "gauge" },
  { name: "evaluation", picture: "target", forAdmins: true },
];

/** @param {Identity} me */
function sectionLinks(me) {
  return SECTIONS.filter(({ forAdmins }) => me.admin || !forAdmins).map(({ name, picture }) => {
    const href = `#/${name}`;
    const current = location.hash.startsWith(href) && "page";
    return h("a", { href, "aria-current": current }, icon(picture), term("nav", name));
  });
}

/** @param {Identity} me @param {() => void} restart */
function account(me, restart) {
  function signOut() {
    preferences.set("key", "");
    location.replace(location.pathname);
  }
  return h(
    "footer",
    {},
    h("p", {}, h("strong", {}, me.user), h("small", {}, me.tenant)),
    languagePicker(restart),
    themeButton(restart),
    iconButton("out", t("nav.signOut"), signOut),
  );
}

let leaveShell = new AbortController();

/** @param {Identity} me @param {() => void} restart */
export function createShell(me, restart) {
  leaveShell.abort();
  leaveShell = new AbortController();
  const history = createHistory(me);
  addEventListener(CONVERSATION_CHANGED, history.refresh, { signal: leaveShell.signal });

  const sections = h("nav", { class: "sections", "aria-label": t("nav.label") });
  const main = h("main", { tabindex: -1 });
  // On a phone the sidebar is a popover, which Escape or a tap outside it closes.
  const sidebar = h(
    "aside",
    { id: "sidebar", popover: "auto" },
    brand(),
    h("a", { class: "button", href: "#/" }, icon("plus"), t("nav.new")),
    sections,
    history.element,
    account(me, restart),
  );
  sidebar.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) sidebar.togglePopover(false);
  });
  const menu = iconButton("menu", t("nav.menu"), () => {});
  menu.popoverTargetElement = sidebar;
  const skip = h("button", { class: "button skip", onclick: () => main.focus() }, t("nav.skip"));

  /** @param {HTMLElement} content */
  function show(content) {
    fill(sections, sectionLinks(me));
    fill(main, content);
    main.scrollTo(0, 0);
    // A touch screen would cover half the page with its keyboard.
    const first = matchMedia("(pointer: fine)").matches && main.querySelector("[data-focus]");
    (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
    history.refresh();
  }

  const bar = h("header", { class: "top-bar" }, menu, brand());
  return { element: h("div", { class: "shell" }, skip, bar, sidebar, main), show };
}
