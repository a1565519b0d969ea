// The links to the pages. The main ones are always in view, and the other groups fold away.
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { SECTIONS } from "./sections.js";

/** @import { Identity, Section } from "../core/types.js" */

/** @param {Section} section @param {Identity} me */
export const mayOpen = ({ group }, me) => group !== "admin" || me.admin;

/** @param {Section} section @param {Identity} me */
function linkTo({ name, link, count }, me) {
  if (!link || link.isFor?.(me) === false) return [];
  const badge = count && h("span", { class: "count", hidden: true });
  return h("a", { href: `#/${name}` }, icon(link.icon), link.title(), badge);
}

/** @param {Identity} me @param {Section["group"]} wanted */
const linksOf = (me, wanted) =>
  SECTIONS.filter((section) => section.group === wanted && mayOpen(section, me)).flatMap(
    (section) => linkTo(section, me),
  );

/** @param {Identity} me @param {"activity" | "admin"} group */
function foldedGroup(me, group) {
  const links = linksOf(me, group);
  const head = h("summary", {}, icon("chevron"), term("nav", group));
  return links.length > 0 && h("details", { "data-group": group }, head, links);
}

/** @param {Identity} me */
export function createNavigation(me) {
  const element = h(
    "nav",
    { class: "sections", "aria-label": term("nav", "label") },
    linksOf(me, "main"),
    foldedGroup(me, "activity"),
    foldedGroup(me, "admin"),
  );
  /** @param {string} name */
  function mark(name) {
    for (const link of element.querySelectorAll("a")) {
      const isCurrent = link.hash === `#/${name}`;
      link.ariaCurrent = isCurrent ? "page" : null;
      if (isCurrent) link.closest("details")?.setAttribute("open", "");
    }
  }
  /** A count that cannot be read is not shown. */
  function recount() {
    SECTIONS.forEach(async ({ name, count }) => {
      const badge = element.querySelector(`[href="#/${name}"] .count`);
      if (!count || !badge) return;
      const waiting = await count().catch(() => 0);
      badge.textContent = number(waiting);
      badge.toggleAttribute("hidden", waiting === 0);
    });
  }
  recount();
  return { element, mark, recount };
}
