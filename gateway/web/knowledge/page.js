// What people have taught askq about a database. Any key may read it, and admins change it.
import { api, LONG_LIMIT_MS, path } from "../core/api.js";
import { segmented } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { number } from "../core/format.js";
import { errorNotice, notice } from "../core/notices.js";
import { preferences } from "../core/preferences.js";
import { t, term } from "../locales/knowledge.js";
import { databasePicker, noDatabases, page } from "../pages/parts.js";
import { TABLE_NAMES } from "./editor.js";
import { KINDS } from "./kinds.js";
import { noteList } from "./list.js";
import { contextPreview, fileTools } from "./tools.js";

/** @import { Database, Misfit, Note, Page, Section } from "../core/types.js" */
/** @typedef {Record<string, { text?: string, columns?: Record<string, string> }>} Drafted */

const SHOWN_KIND = "knowledge/kind";

/** A model's descriptions that no person's have replaced. They have no id, so a change adds one. @param {Drafted | null} descriptions @param {Note[]} owners @returns {Note[]} */
function draftedDescriptions(descriptions, owners) {
  const taken = new Set(owners.map(({ table, column }) => JSON.stringify([table, column])));
  const origin = t("knowledge.model");
  return Object.entries(descriptions ?? {})
    .flatMap(([table, { text: description, columns = {} }]) => [
      { table, column: undefined, text: description, origin },
      ...Object.entries(columns).map(([column, text]) => ({ table, column, text, origin })),
    ])
    .filter(({ table, column, text }) => text && !taken.has(JSON.stringify([table, column])));
}

class Library {
  tabs = h("div", { class: "kinds" });
  alerts = h("div");
  shelf = h("div", { class: "stack" });
  /** @type {Record<string, Note[]>} */
  notes = {};
  /** @type {Misfit[]} */
  misfits = [];
  /** @type {string} */
  kind = drafts.get(SHOWN_KIND) ?? "glossary";

  /** @param {Database} database @param {boolean} mayEdit */
  constructor(database, mayEdit) {
    this.database = database;
    this.mayEdit = mayEdit;
  }

  read = async () => {
    const { descriptions, ...notes } = await api.get(path`/databases/${this.database.name}/notes`);
    notes.owner_descriptions.push(...draftedDescriptions(descriptions, notes.owner_descriptions));
    this.notes = notes;
    this.drawTabs();
    this.drawShelf();
    if (this.mayEdit) this.findMisfits();
  };

  /** It asks the database, so the notes do not wait for it. */
  async findMisfits() {
    const before = JSON.stringify(this.misfits);
    try {
      const url = path`/databases/${this.database.name}/misfits`;
      this.misfits = (await api.get(url, { limitMs: LONG_LIMIT_MS })).misfits;
    } catch (error) {
      fill(this.alerts, errorNotice(error));
      return;
    }
    const message = this.misfits
      .map(({ kind, note }) => `${term("notes", kind)}: ${note}`)
      .join("\n");
    fill(this.alerts, message && notice("warning", { kind: "misfits", message }));
    if (JSON.stringify(this.misfits) !== before) this.drawShelf();
  }

  drawTabs() {
    const choices = Object.keys(KINDS).map((value) => {
      const count = this.notes[value].length;
      return { value, text: term("notes", value) + (count > 0 ? ` ${number(count)}` : "") };
    });
    const onKind = (/** @type {string} */ kind) => {
      this.kind = kind;
      drafts.set(SHOWN_KIND, kind);
      this.drawShelf();
    };
    fill(this.tabs, segmented(t("knowledge.title"), choices, this.kind, onKind));
  }

  drawShelf() {
    const { database, kind, mayEdit } = this;
    const own = this.misfits.filter((misfit) => misfit.kind === kind);
    const misfits = new Map(own.map(({ id, reason }) => [id, reason]));
    fill(
      this.shelf,
      noteList({ database, kind, mayEdit, misfits, onChange: this.read }, this.notes[kind]),
    );
  }
}

/** @type {Page} */
async function knowledgePage({ me, argument }) {
  /** @type {{ databases: Database[] }} */
  const { databases } = await api.get("/databases");
  if (databases.length === 0) return noDatabases(me);
  const names = databases.map(({ name }) => name);
  const name = argument || (names.find((each) => each === preferences.get("database")) ?? names[0]);
  /** @type {Database} */
  const database = await api.get(path`/databases/${name}`);
  const library = new Library(database, me.admin);
  await library.read();
  const picker = databasePicker(
    names,
    name,
    (chosen) => (location.hash = path`#/knowledge/${chosen}`),
  );
  const tables = database.tables?.map((table) => h("option", { value: table.name }));
  return page(
    {
      title: t("knowledge.title"),
      lead: t(me.admin ? "knowledge.lead" : "knowledge.leadMember"),
      action: picker,
    },
    library.alerts,
    library.tabs,
    library.shelf,
    contextPreview(name),
    me.admin && fileTools(name, library.read),
    h("datalist", { id: TABLE_NAMES }, tables),
  );
}

/** @type {Section} */
export const knowledgeSection = {
  name: "knowledge",
  page: knowledgePage,
  group: "main",
  link: { icon: "book", title: () => t("knowledge.title") },
};
