// Searches the audit log.
import { api } from "../core/api.js";
import { actionButton, field } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { language } from "../core/i18n.js";
import { loaded } from "../core/waiting.js";
import { t, term } from "../locales/audit.js";
import { page } from "./parts.js";

/** @import { Page, Section } from "../core/types.js" */
/**
 * A line that version 0.1.0 wrote has no event and no outcome.
 * @typedef {{
 *   time: string, tenant: string | null, user: string | null, run: string | null,
 *   db: string | null, sql: string | null, event?: string, outcome?: string,
 *   error?: string | null, rows?: number, question?: string, params?: object, details?: object,
 * }} Entry
 */

const EVENTS = "query run download signin signout bad_key key grant source notes".split(" ");
const OUTCOMES = ["success", "refused", "failed"];

/** @param {object | undefined} facts */
const factsText = (facts) =>
  Object.entries(facts ?? {})
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(" · ");

/** @param {Entry} entry @param {string} ownTenant */
function entryView(entry, ownTenant) {
  const { event = "query", outcome, error, rows, question, sql, run, tenant } = entry;
  const time = new Date(entry.time).toLocaleString(language());
  const verdict = outcome && [term("outcome", outcome), error].filter(Boolean).join(": ");
  const facts = factsText({ ...entry.params, ...entry.details });
  const heading = h(
    "header",
    {},
    h("strong", {}, EVENTS.includes(event) ? term("event", event) : event),
    [entry.user, tenant !== ownTenant && tenant, entry.db].filter(Boolean).join(" · "),
    verdict && h("span", { class: "tag", "data-outcome": outcome }, verdict),
    rows !== undefined && h("span", {}, t("audit.rows", { count: rows })),
    run && h("a", { href: `#/chat/${encodeURIComponent(run)}` }, t("audit.open")),
    h("time", { datetime: entry.time }, time),
  );
  const body = [question && h("p", {}, question), sql && h("pre", {}, sql)];
  return h("li", {}, heading, body, facts && h("small", {}, facts));
}

/** @param {URLSearchParams} filter @param {string} ownTenant */
async function results(filter, ownTenant) {
  const list = h("ol", { class: "card audit-entries", "aria-label": t("audit.title") });
  const foot = h("div", { class: "row" });
  const errors = h("div");
  async function readOn() {
    /** @type {{ entries: Entry[], next: string | null }} */
    const { entries, next } = await api.get(`/audit?${filter}`);
    list.append(...entries.map((entry) => entryView(entry, ownTenant)));
    if (next) filter.set("cursor", next);
    const nothing = !list.firstChild && h("p", {}, t(next ? "audit.noneYet" : "audit.none"));
    fill(foot, nothing, next && actionButton([t("audit.more")], errors, readOn));
  }
  await readOn();
  return [list, errors, foot];
}

/** @param {"event" | "outcome"} name @param {string[]} values */
function choice(name, values) {
  const options = values.map((value) => h("option", { value }, term(name, value)));
  const any = h("option", { value: "" }, t("audit.any"));
  return field(t(`audit.${name}`), h("select", { name }, any, options));
}

/** @param {HTMLFormElement} form */
function filterOf(form) {
  const filter = new URLSearchParams();
  for (const [name, entered] of new FormData(form)) {
    const value = String(entered).trim();
    const isTime = name === "since" || name === "until";
    if (value) filter.set(name, isTime ? new Date(value).toISOString() : value);
  }
  return filter;
}

/** @type {Page} */
async function auditPage({ me }) {
  const form = h(
    "form",
    { class: "card form field-grid", role: "search" },
    field(t("audit.user"), h("input", { name: "user" })),
    field(t("audit.db"), h("input", { name: "db" })),
    field(t("audit.table"), h("input", { name: "table" })),
    choice("event", EVENTS),
    choice("outcome", OUTCOMES),
    field(t("audit.since"), h("input", { name: "since", type: "datetime-local" })),
    field(t("audit.until"), h("input", { name: "until", type: "datetime-local" })),
    h("button", { class: "button primary" }, t("audit.search")),
  );
  const found = loaded(() => results(filterOf(form), me.tenant));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    found.reload();
  });
  return page({ title: t("audit.title"), lead: t("audit.lead") }, form, found.element);
}

/** @type {Section} */
export const auditSection = {
  name: "audit",
  page: auditPage,
  group: "admin",
  link: { icon: "list", title: () => t("audit.title") },
};
