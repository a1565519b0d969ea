// The tenant's databases, and the schema of the chosen one.
import { api, LONG_LIMIT_MS, path } from "../core/api.js";
import { actionButton } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { preferences } from "../core/preferences.js";
import { connectLink, noDatabases, page, showPageAgain } from "./parts.js";
import { schemaExplorer } from "./schema.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Database, Identity, Misfit, Notice, Page, Section } from "../core/types.js" */

/** @param {Database} database @param {string} chosen */
function tab({ name, dialect, table_count: count, state }, chosen) {
  return h(
    "a",
    { class: "card", href: path`#/databases/${name}`, "aria-current": name === chosen && "true" },
    h("strong", {}, name),
    h(
      "small",
      {},
      term("dialect", dialect),
      count !== null && ` · ${t("databases.tables", { count })}`,
    ),
    state === "paused" && h("small", { class: "doubt" }, t("databases.paused")),
    state === "unavailable" && h("small", { class: "doubt" }, t("databases.unavailable")),
  );
}

/** What the last reading of a schema warned of, until the page has shown it. @type {Map<string, Notice[]>} */
const freshWarnings = new Map();

/** @param {string} name @returns {Promise<Notice[]>} */
async function misfitWarnings(name) {
  /** @type {{ misfits: Misfit[] }} */
  const { misfits } = await api.get(path`/databases/${name}/misfits`, { limitMs: LONG_LIMIT_MS });
  const message = misfits.map(({ note, reason }) => `${note}: ${reason}`).join("\n");
  return message ? [{ kind: "misfits", message }] : [];
}

/** What keeps its contents from people and from the model. Only admins are told the patterns. @param {Database} database */
function protections({ options = {} }) {
  const { privacy = "results", allow, deny } = options;
  /** @param {string} label @param {Child | Child[]} content */
  const entry = (label, content) =>
    h("div", {}, h("dt", {}, label), h("dd", { class: "tags" }, content));
  const patterns = (/** @type {string[]} */ list) =>
    list.map((one) => h("code", { class: "tag" }, one));
  return h(
    "dl",
    { class: "basis protections" },
    entry(t("connect.privacy"), term("privacy", privacy)),
    deny?.length ? entry(t("connect.deny"), patterns(deny)) : null,
    allow?.length ? entry(t("databases.allow"), patterns(allow)) : null,
  );
}

/** @param {Database} database @param {Identity} me */
function toolbar({ name, state, refreshed_at: readAt }, me) {
  const errors = h("div");
  async function refresh() {
    /** @type {Database} */
    const read = await api.post(path`/databases/${name}/refresh`, {}, { limitMs: LONG_LIMIT_MS });
    const misfits = await misfitWarnings(name).catch(({ kind, message }) => [{ kind, message }]);
    freshWarnings.set(name, [...(read.warnings ?? []), ...misfits]);
    showPageAgain();
  }
  const isPaused = state === "paused";
  async function pauseOrResume() {
    await api.post(path`/databases/${name}/${isPaused ? "resume" : "pause"}`);
    showPageAgain();
  }
  async function remove() {
    if (!(await confirmed(t("databases.confirmRemove", { name }), t("databases.remove")))) return;
    await api.delete(path`/databases/${name}`);
    // A new page, because the history has lost this database's runs.
    history.replaceState(null, "", "#/databases");
    location.reload();
  }
  const choose = () => preferences.set("database", name);
  const buttons = h(
    "div",
    { class: "row" },
    h("a", { class: "button", href: "#/", onclick: choose }, icon("chat"), t("databases.ask")),
    me.admin && actionButton([icon("refresh"), t("databases.refresh")], errors, refresh),
    me.admin &&
      actionButton(
        isPaused ? [icon("play"), t("databases.resume")] : [icon("pause"), t("databases.pause")],
        errors,
        pauseOrResume,
      ),
    me.admin && actionButton([icon("trash"), t("databases.remove")], errors, remove),
    h("small", {}, t("databases.readAt", { time: dateTime(readAt) })),
  );
  return [buttons, errors];
}

/** @type {Page} */
async function databasesPage({ me, argument }) {
  /** @type {{ databases: Database[] }} */
  const { databases } = await api.get("/databases");
  if (databases.length === 0) return noDatabases(me);
  const usual = databases.find(({ name }) => name === preferences.get("database")) ?? databases[0];
  /** @type {Database} */
  const chosen = await api.get(path`/databases/${argument || usual.name}?values=true`);
  const warnings = freshWarnings.get(chosen.name) ?? chosen.warnings ?? [];
  freshWarnings.delete(chosen.name);
  const tabs = databases.map((database) => tab(database, chosen.name));
  return page(
    { title: t("nav.databases"), lead: t("databases.lead"), action: me.admin && connectLink() },
    h("nav", { class: "database-tabs", "aria-label": t("nav.databases") }, tabs),
    toolbar(chosen, me),
    warnings.map((warning) => notice("warning", warning)),
    protections(chosen),
    schemaExplorer(chosen),
  );
}

/** @type {Section} */
export const databasesSection = {
  name: "databases",
  page: databasesPage,
  group: "main",
  link: { icon: "database", title: () => t("nav.databases") },
};
