// Which groups may read each database, and how much of it.
import { api, LONG_LIMIT_MS, path } from "../core/api.js";
import { actionButton, draftForm, field, plainTable } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { loaded } from "../core/waiting.js";
import { t } from "../locales/access.js";
import { linesField, linesOf, tags, textOf, VERBATIM } from "./membership.js";
import { noDatabases, page } from "./parts.js";
import { viewAs } from "./view-as.js";

/** @import { Database, Notice, Page, Section } from "../core/types.js" */
/** @typedef {{ group: string, allow: string[], deny: string[], role: string | null }} Grant */
/** @typedef {{ database: Database, panel: HTMLElement, reload: () => Promise<void> }} Place */

/** @param {Place} place @param {boolean} isOpen @param {Grant} [earlier] The one to replace. */
function openGrantForm({ database, panel, reload }, isOpen, earlier) {
  /** @param {FormData} values */
  async function onSubmit(values) {
    const request = {
      group: textOf(values, "group"),
      allow: linesOf(textOf(values, "allow")),
      deny: linesOf(textOf(values, "deny")),
      role: textOf(values, "role") || undefined,
      replace: Boolean(earlier),
    };
    const url = path`/databases/${database.name}/grants`;
    /** @type {{ table_count: number, warnings: Notice[] }} */
    const { table_count: count, warnings } = await api.post(url, request, {
      limitMs: LONG_LIMIT_MS,
    });
    const done = h("p", { role: "status" }, t("grants.added", { group: request.group, count }));
    fill(
      panel,
      done,
      warnings.map((warning) => notice("warning", warning)),
    );
    await reload();
  }
  const fixed = { value: earlier?.group, readonly: Boolean(earlier) };
  const group = h("input", { ...VERBATIM, ...fixed, name: "group", required: true });
  const role = h("input", { ...VERBATIM, name: "role", value: earlier?.role ?? "" });
  const allow = linesField(t("grants.allow"), "allow", "orders", t("grants.allowHint"));
  const deny = linesField(t("grants.deny"), "deny", "customers.email", t("grants.denyHint"));
  allow.querySelector("textarea")?.append(earlier?.allow.join("\n") ?? "");
  deny.querySelector("textarea")?.append(earlier?.deny.join("\n") ?? "");
  const draft = `grant/${database.name}/${earlier?.group ?? ""}`;
  const form = draftForm(
    { draft, submit: t("grants.save"), onSubmit, onCancel: () => fill(panel) },
    isOpen && h("p", {}, t("grants.willClose", { name: database.name })),
    field(t("grants.group"), group),
    allow,
    deny,
    database.dialect === "postgres" && field(t("grants.role"), role, t("grants.roleHint")),
  );
  fill(panel, form);
  group.focus();
}

/** @param {Place} place @param {Grant} grant */
function grantRow(place, grant) {
  const { database, panel, reload } = place;
  const { group, allow, deny, role } = grant;
  async function remove() {
    const question = t("grants.confirmRemove", { group, name: database.name });
    if (!(await confirmed(question, t("grants.remove")))) return;
    await api.delete(path`/databases/${database.name}/grants/${group}`);
    await reload();
  }
  const look = () => viewAs({ groups: [group] }, path`#/databases/${database.name}`);
  const edit = () => openGrantForm(place, false, grant);
  return [
    h("strong", {}, group),
    allow.length > 0 ? tags(allow) : t("grants.everything"),
    tags(deny),
    role && h("code", {}, role),
    h(
      "div",
      { class: "row" },
      h("button", { class: "button", onclick: look }, t("viewAs.title")),
      h("button", { class: "button", onclick: edit }, t("grants.edit")),
      actionButton([t("grants.remove")], panel, remove),
    ),
  ];
}

/** @param {Place} place */
async function grantsOf(place) {
  const { database, panel, reload } = place;
  const { name } = database;
  /** @type {{ grants: Grant[], open: string[] }} */
  const { grants, open } = await api.get(path`/databases/${name}/grants`);
  const isOpen = open.length > 0;
  async function openToAll() {
    if (!(await confirmed(t("grants.confirmOpen", { name }), t("grants.open")))) return;
    await api.post(path`/databases/${name}/open`);
    await reload();
  }
  const add = () => openGrantForm(place, isOpen);
  const state = isOpen ? "grants.isOpen" : grants.length > 0 ? "grants.isClosed" : "grants.isShut";
  const head = h(
    "header",
    { class: "row" },
    h("h2", {}, name),
    h("span", { class: "tag" }, t(state)),
    !isOpen && actionButton([t("grants.open")], panel, openToAll),
    h("button", { class: "button", onclick: add }, icon("plus"), t("grants.add")),
  );
  const headings = [t("grants.group"), t("grants.allow"), t("grants.deny"), t("grants.role")];
  const rows = grants.map((grant) => grantRow(place, grant));
  const table = plainTable(name, [...headings, t("access.actions")], rows);
  return [head, rows.length > 0 && h("div", { class: "card records listing" }, table)];
}

/** @param {Database} database */
function databaseGrants(database) {
  const panel = h("div", { class: "panel stack" });
  /** @type {ReturnType<typeof loaded>} */
  const list = loaded(() => grantsOf({ database, panel, reload: () => list.reload() }));
  return h("section", { class: "stack grants", "aria-label": database.name }, list.element, panel);
}

/** @type {Page} */
async function grantsPage({ me }) {
  /** @type {{ databases: Database[] }} */
  const { databases } = await api.get("/databases");
  if (databases.length === 0) return noDatabases(me);
  return page({ title: t("grants.title"), lead: t("grants.lead") }, databases.map(databaseGrants));
}

/** @type {Section} */
export const grantsSection = {
  name: "grants",
  page: grantsPage,
  group: "admin",
  link: { icon: "shield", title: () => t("grants.title") },
};
