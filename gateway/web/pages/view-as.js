// Choosing the groups to act with, and the strip that says so on every page.
import { acting } from "../core/acting.js";
import { api } from "../core/api.js";
import { draftForm } from "../core/controls.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { session, SESSION_ENDED } from "../core/session.js";
import { t } from "../locales/access.js";
import { assignments, attributesField, attributesOf } from "./membership.js";
import { emptyState, page } from "./parts.js";

/** @import { Acting } from "../core/acting.js" */
/** @import { Identity, Page, Section } from "../core/types.js" */

/** @param {Acting | null} chosen @param {string} address */
function startOver(chosen, address) {
  acting.set(chosen);
  history.replaceState(null, "", address);
  dispatchEvent(new Event(SESSION_ENDED));
}

/** @param {Acting} chosen @param {string} [address] */
export const viewAs = (chosen, address = "#/databases") => startOver(chosen, address);

export function actingStrip() {
  const chosen = acting.get();
  if (!chosen) return null;
  const who = [chosen.groups.join(", ") || t("viewAs.noGroup"), ...assignments(chosen.attributes)];
  const stop = () => startOver(null, "#/view-as");
  return h(
    "div",
    { class: "acting", role: "status" },
    icon("people"),
    h("span", {}, t("viewAs.now", { who: who.join(" · ") })),
    h("button", { type: "button", class: "button", onclick: stop }, t("viewAs.stop")),
  );
}

/** @param {Identity} me @returns {Promise<string[]>} */
async function groupsFor(me) {
  if (!me.admin) return me.groups ?? [];
  /** @type {{ grants: { group: string }[] }} */
  const { grants } = await api.get("/grants", { key: session.key() });
  return [...new Set(grants.map(({ group }) => group))].sort();
}

/** @param {string} group */
const tick = (group) =>
  h("label", { class: "tick" }, h("input", { type: "checkbox", name: "group", value: group }), group);

/** @type {Page} */
async function viewAsPage() {
  /** With all their own rights, whatever they are acting as. @type {Identity} */
  const me = await api.get("/me", { key: session.key() });
  const groups = await groupsFor(me);
  if (groups.length === 0) return emptyState("people", t("viewAs.title"), t("viewAs.none"));
  /** @param {FormData} values */
  async function onSubmit(values) {
    viewAs({ groups: values.getAll("group").map(String), attributes: attributesOf(values) });
    return false;
  }
  const form = draftForm(
    { draft: "view-as", submit: t("viewAs.submit"), onSubmit },
    h("fieldset", { class: "ticks" }, h("legend", {}, t("people.groups")), groups.map(tick)),
    me.admin && attributesField(),
  );
  const lead = t(me.admin ? "viewAs.leadAdmin" : "viewAs.leadMember");
  return page({ title: t("viewAs.title"), lead }, form);
}

/** @type {Section} */
export const viewAsSection = {
  name: "view-as",
  page: viewAsPage,
  group: "activity",
  link: {
    icon: "target",
    title: () => t("viewAs.title"),
    isFor: (me) => me.admin || (me.groups ?? []).length > 1,
  },
};
