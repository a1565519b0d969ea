// The tenant's databases, and the schema of the chosen one.
import { api, LONG_LIMIT_MS, path } from "../core/api.js";
import { actionButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { preferences } from "../core/preferences.js";
import { connectLink, noDatabases, page, showPageAgain } from "./parts.js";
import { schemaExplorer } from "./schema.js";

/** @import { Database, Identity, Page, Section } from "../core/types.js" */

/** @param {Database} database @param {string} chosen */
function tab({ name, dialect, table_count: count, state }, chosen) {
  return h(
    "a",
    { class: "card", href: path`#/databases/${name}`, "aria-current": name === chosen && "true" },
    h("strong", {}, name),
    h("small", {}, `${term("dialect", dialect)} · ${t("databases.tables", { count })}`),
    state === "paused" && h("small", { class: "doubt" }, t("databases.paused")),
    state === "unavailable" && h("small", { class: "doubt" }, t("databases.unavailable")),
  );
}

/** @param {Database} database @param {Identity} me */
function toolbar({ name, state, refreshed_at: readAt }, me) {
  const errors = h("div");
  async function refresh() {
    await api.post(path`/databases/${name}/refresh`, {}, { limitMs: LONG_LIMIT_MS });
    showPageAgain();
  }
  const isPaused = state === "paused";
  async function pauseOrResume() {
    await api.post(path`/databases/${name}/${isPaused ? "resume" : "pause"}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }
  async function remove() {
    if (!confirm(t("databases.confirmRemove", { name }))) return;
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
      actionButton([isPaused ? t("databases.resume") : t("databases.pause")], errors, pauseOrResume),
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
  const chosen = await api.get(path`/databases/${argument || usual.name}`);
  const tabs = databases.map((database) => tab(database, chosen.name));
  return page(
    { title: t("nav.databases"), lead: t("databases.lead"), action: me.admin && connectLink() },
    h("nav", { class: "database-tabs", "aria-label": t("nav.databases") }, tabs),
    toolbar(chosen, me),
    schemaExplorer(chosen.tables ?? []),
  );
}

/** @type {Section} */
export const databasesSection = {
  name: "databases",
  page: databasesPage,
  group: "main",
  link: { icon: "database", title: () => t("nav.databases") },
};
