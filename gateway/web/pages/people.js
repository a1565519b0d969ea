// The tenant's keys, by the people who hold them.
import { api, path } from "../core/api.js";
import { actionButton, draftForm, field, plainTable } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { icon } from "../core/icons.js";
import { loaded } from "../core/waiting.js";
import { t } from "../locales/access.js";
import {
  assignments,
  attributesField,
  attributesOf,
  groupsField,
  linesOf,
  tags,
  textOf,
  VERBATIM,
} from "./membership.js";
import { page } from "./parts.js";
import { viewAs } from "./view-as.js";

/** @import { Identity, Page, Section } from "../core/types.js" */

/**
 * @typedef {{
 *   name: string, user: string, admin: boolean, groups: string[],
 *   attributes: Record<string, string>, expires_at: string | null, expired: boolean,
 *   last_used_at: string | null,
 * }} Key
 */

const LIFETIMES_DAYS = [7, 30, 90, 365];

/** The owner would otherwise get the keys of every tenant. @param {Identity} me */
const inTenant = (me) => path`?tenant=${me.tenant}`;

/** @param {Key} key */
function expiry({ expires_at: end, expired }) {
  if (!end) return t("people.never");
  return expired ? h("span", { class: "tag expired" }, t("people.expired")) : dateTime(end);
}

/** @param {Key} key @param {Identity} me @param {HTMLElement} errors @param {() => unknown} reload */
function keyRow(key, me, errors, reload) {
  const { name, user, admin, groups, attributes, last_used_at: usedAt } = key;
  async function revoke() {
    if (!(await confirmed(t("people.confirmRevoke", { name, user }), t("people.revoke")))) return;
    await api.delete(path`/keys/${name}` + inTenant(me));
    await reload();
  }
  const look = async () => viewAs({ groups, attributes });
  return [
    h("div", {}, h("strong", {}, user), name !== user && h("small", {}, name)),
    tags(admin ? [t("people.admin"), ...groups] : groups),
    tags(assignments(attributes)),
    expiry(key),
    usedAt ? dateTime(usedAt) : t("people.never"),
    h(
      "div",
      { class: "row" },
      !admin && actionButton([t("viewAs.title")], errors, look),
      actionButton([t("people.revoke")], errors, revoke),
    ),
  ];
}

/** @param {Identity} me @param {() => unknown} reload */
async function keyTable(me, reload) {
  /** @type {{ keys: Key[] }} */
  const { keys } = await api.get(`/keys${inTenant(me)}`);
  if (keys.length === 0) return h("p", {}, t("people.none"));
  const errors = h("div");
  const rows = keys
    .sort((one, other) => one.user.localeCompare(other.user))
    .map((key) => keyRow(key, me, errors, reload));
  const headings = [t("people.person"), t("people.groups"), t("people.attributes")];
  headings.push(t("people.expires"), t("people.lastUsed"), t("access.actions"));
  const table = plainTable(t("people.keys"), headings, rows);
  return [errors, h("div", { class: "card records listing" }, table)];
}

/** @param {FormData} values */
const keyRequest = (values) => ({
  name: textOf(values, "name") || textOf(values, "user"),
  user: textOf(values, "user"),
  admin: values.has("admin"),
  groups: linesOf(textOf(values, "groups")),
  attributes: attributesOf(values),
  expires: textOf(values, "expires") || undefined,
});

/** @param {string} secret @param {() => void} close */
function secretView(secret, close) {
  const shown = h("input", { value: secret, readonly: true });
  shown.addEventListener("focus", () => shown.select());
  const done = h("button", { type: "button", class: "button", onclick: close }, t("form.close"));
  queueMicrotask(() => shown.focus());
  const key = field(t("people.newKey"), shown, t("people.shownOnce"));
  return h("div", { class: "card form" }, key, h("div", { class: "row" }, done));
}

/** @param {Identity} me @param {HTMLElement} panel @param {() => unknown} reload */
function openKeyForm(me, panel, reload) {
  const close = () => fill(panel);
  /** @param {FormData} values */
  async function onSubmit(values) {
    const { key } = await api.post(`/keys${inTenant(me)}`, keyRequest(values));
    fill(panel, secretView(key, close));
    reload();
  }
  const user = h("input", { ...VERBATIM, name: "user", required: true });
  const lifetimes = LIFETIMES_DAYS.map((count) =>
    h("option", { value: `${count}d`, selected: count === 90 }, t("people.days", { count })),
  );
  const never = h("option", { value: "" }, t("people.never"));
  const form = draftForm(
    { draft: "key", submit: t("people.create"), onSubmit, onCancel: close },
    field(t("people.user"), user),
    field(t("people.name"), h("input", { ...VERBATIM, name: "name" }), t("people.nameHint")),
    groupsField(),
    attributesField(),
    field(t("people.expires"), h("select", { name: "expires" }, lifetimes, never)),
    h(
      "label",
      { class: "tick" },
      h("input", { type: "checkbox", name: "admin" }),
      t("people.adminHint"),
    ),
  );
  fill(panel, form);
  user.focus();
}

/** @type {Page} */
async function peoplePage({ me }) {
  const panel = h("div", { class: "panel" });
  /** @type {ReturnType<typeof loaded>} */
  const list = loaded(() => keyTable(me, () => list.reload()));
  const onclick = () => openKeyForm(me, panel, list.reload);
  const action = h("button", { class: "button primary", onclick }, icon("plus"), t("people.add"));
  return page({ title: t("people.title"), lead: t("people.lead"), action }, panel, list.element);
}

/** @type {Section} */
export const peopleSection = {
  name: "people",
  page: peoplePage,
  group: "admin",
  link: { icon: "people", title: () => t("people.title") },
};
