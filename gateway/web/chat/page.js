// A conversation: a chain of runs, each following the one before. Its address names the last.
import { api, isKind, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { preferences } from "../core/preferences.js";
import { runUrl, startRun } from "../core/runs.js";
import { noDatabases } from "../pages/parts.js";
import { createComposer } from "./composer.js";
import { CONVERSATION_CHANGED } from "./history.js";
import { createTurn } from "./turn.js";
import { welcome } from "./welcome.js";

/** @import { Database, Page, Run, Visit } from "../core/types.js" */

const TURNS_MAX = 30;

/** Oldest first. Earlier runs may have expired or been deleted. @param {string} lastId */
async function loadConversation(lastId) {
  /** @type {Run[]} */
  const runs = [await api.get(runUrl(lastId))];
  try {
    while (runs[0].follows && runs.length < TURNS_MAX) {
      runs.unshift(await api.get(runUrl(runs[0].follows)));
    }
  } catch (error) {
    if (!isKind(error, "not_found")) throw error;
  }
  return runs;
}

/** @param {string} hash */
function announce(hash) {
  history.replaceState(null, "", hash);
  dispatchEvent(new Event(CONVERSATION_CHANGED));
}

class Conversation {
  /** @type {Run[]} */
  runs = [];
  turns = h("div", { class: "turns" });

  /** @param {Visit} visit @param {string[]} databases @param {string} database */
  constructor(visit, databases, database) {
    this.visit = visit;
    this.database = database;
    this.composer = createComposer({
      databases,
      database,
      onDatabase: (name) => {
        preferences.set("database", name);
        this.startOver(name);
        announce("#/");
      },
      submit: (request) => this.submit(request),
    });
    this.startOver(database);
  }

  /** @param {string} database */
  startOver(database) {
    this.database = database;
    this.runs = [];
    this.composer.setPrompt(t("chat.prompt"));
    fill(this.turns, welcome(database, this.composer.ask));
  }

  /** @param {Run} run */
  add(run) {
    if (this.runs.length === 0) fill(this.turns);
    this.runs.push(run);
    this.composer.setPrompt(t("chat.followUp"));
    // A follow-up means little alone, so an example keeps the questions that led to it.
    const asked = this.runs.flatMap(({ question }) => question ?? []).join(" ");
    const actions = {
      exampleQuestion: this.visit.me.admin ? asked : "",
      submit: (/** @type {object} */ request) => this.submit(request),
    };
    const reveal = () =>
      requestAnimationFrame(() => this.runs.at(-1) === run && turn.scrollIntoView());
    const turn = createTurn(run, actions, this.visit.signal, reveal);
    this.turns.append(turn);
    reveal();
  }

  /** @param {object} request */
  async submit(request) {
    const follow = this.runs.at(-1)?.id;
    const run = await startRun({ db: this.database, follow, ...request });
    if (this.visit.signal.aborted) return;
    this.add(run);
    announce(path`#/chat/${run.id}`);
  }
}

/** @type {Page} */
export async function chatPage(visit) {
  /** @type {[{ databases: Database[] }, Run[]]} */
  const [{ databases }, runs] = await Promise.all([
    api.get("/databases"),
    visit.argument ? loadConversation(visit.argument) : [],
  ]);
  if (databases.length === 0) return noDatabases(visit.me);
  const names = databases.map(({ name }) => name);
  const wanted = runs[0]?.db ?? preferences.get("database");
  const conversation = new Conversation(visit, names, names.includes(wanted) ? wanted : names[0]);
  runs.forEach((run) => conversation.add(run));
  return h("div", { class: "chat" }, conversation.turns, conversation.composer.element);
}
