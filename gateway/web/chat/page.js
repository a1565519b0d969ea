// A conversation: a chain of runs, each following the one before. Its address names the last.
import { Marks } from "../answer/marks.js";
import { runView } from "../answer/run.js";
import { api, isKind, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { t } from "../core/i18n.js";
import { preferences } from "../core/preferences.js";
import { readRun, startRun } from "../core/runs.js";
import { failureView, waitLine } from "../core/waiting.js";
import { noDatabases } from "../pages/parts.js";
import { chosenMode, createComposer } from "./composer.js";
import { CONVERSATION_CHANGED } from "./history.js";
import { othersPicker } from "./others.js";
import { welcome } from "./welcome.js";

/** @import { Database, Page, Run, Visit } from "../core/types.js" */
/** @typedef {{ run: Run, element: HTMLElement, settled: Promise<void>, isOpen: boolean }} Turn */

/** @param {string} hash @param {Run} [run] The one that has been added. */
function announce(hash, run) {
  history.replaceState(null, "", hash);
  dispatchEvent(new CustomEvent(CONVERSATION_CHANGED, { detail: run }));
}

/** An edit follows the last turn, whichever turn it changed. So that one is remembered here. @param {Run} edit */
const originDraft = (edit) => `origin/${edit.id}`;

class Conversation {
  /** @type {Turn[]} */
  turns = [];
  start = h("div", { class: "start" });
  list = h("div", { class: "turns" });

  /** @param {Visit} visit @param {Database[]} databases @param {Database} database */
  constructor(visit, databases, database) {
    this.visit = visit;
    this.database = database;
    this.marks = new Marks(database.name, visit.me);
    const names = databases.map(({ name }) => name);
    // A follow-up keeps the databases of the run before it, so doing without one takes a new start.
    this.others = othersPicker(names, () => {
      this.startOver(this.database);
      announce("#/");
    });
    this.composer = createComposer({
      databases: names,
      others: this.others.element,
      database: database.name,
      onDatabase: (name) => {
        preferences.set("database", name);
        this.startOver(databases.find((each) => each.name === name) ?? database);
        announce("#/");
      },
      whenReady: () => this.turns.find((turn) => turn.isOpen)?.settled,
      submit: (request) => this.submit(request),
      signal: visit.signal,
    });
  }

  /** @param {Database} database */
  startOver(database) {
    this.database = database;
    this.marks = new Marks(database.name, this.visit.me);
    this.turns = [];
    this.others.show(database.name, this.others.chosen());
    this.composer.setPrompt(t("chat.prompt"));
    fill(this.list, welcome(database.name, this.composer.ask));
  }

  /** The run whose question this one answers: itself, or for an edit the one that was edited. @param {Run} run */
  origin(run) {
    const runs = this.turns.map((turn) => turn.run);
    const edited = runs.find(({ id }) => id === drafts.get(originDraft(run)));
    const before = runs.slice(0, runs.indexOf(run)).filter(({ question }) => question);
    return run.question ? run : (edited ?? before.at(-1) ?? run);
  }

  /** @param {Run} run @returns {Turn} */
  createTurn(run) {
    const origin = () => this.origin(run);
    const thread = {
      database: this.database,
      marks: this.marks,
      // Earlier turns may still be on their way, so these are worked out when they are wanted.
      get question() {
        return origin().question ?? "";
      },
      get standsAlone() {
        return !origin().follows;
      },
      submit: async (/** @type {object} */ request) => {
        const edit = await this.submit(request);
        if (edit) drafts.set(originDraft(edit), origin().id);
      },
      retry: () => this.retry(run),
      reword: () => this.composer.write(run.question ?? ""),
    };
    const { me, signal } = this.visit;
    const { element, settled } = runView(run, { me, thread, marks: this.marks }, signal);
    const asked = run.question ?? run.description ?? run.saved;
    const title = h("h2", {}, asked ?? t(run.follows ? "chat.edited" : "chat.query"));
    const turn = {
      run,
      element: h("article", { class: "turn" }, title, element),
      settled,
      isOpen: true,
    };
    settled.then(() => (turn.isOpen = false));
    return turn;
  }

  /** The page moves now, and never when the answer comes: by then the user may be reading. @param {Run} run */
  add(run) {
    if (this.turns.length === 0) {
      fill(this.list, this.start);
      this.marks.read();
    }
    const turn = this.createTurn(run);
    this.turns.push(turn);
    this.list.append(turn.element);
    this.composer.setPrompt(t("chat.followUp"));
    requestAnimationFrame(() => turn.element.scrollIntoView());
  }

  /** Puts the earlier turns above, back to the first. */
  async loadEarlier() {
    const { turns } = this;
    fill(this.start, turns[0].run.follows && waitLine(t("chat.earlier")));
    try {
      for (let id; (id = turns[0].run.follows);) {
        const run = await readRun(id, { signal: this.visit.signal });
        if (turns !== this.turns) return;
        turns.unshift(this.createTurn(run));
        this.keepInPlace(() => this.start.after(turns[0].element));
      }
      this.keepInPlace(() => fill(this.start));
      this.marks.dispatchEvent(new Event("change"));
    } catch (error) {
      if (isKind(error, "not_found")) fill(this.start, h("small", {}, t("chat.expired")));
      else
        fill(
          this.start,
          failureView(error, () => this.loadEarlier()),
        );
    }
  }

  /** @param {() => void} change Adds or removes something above what is in view. */
  keepInPlace(change) {
    const top = () => this.turns.at(-1)?.element.getBoundingClientRect().top ?? 0;
    const before = top();
    change();
    this.list.closest("main")?.scrollBy(0, top() - before);
  }

  /** Null when the user has moved on meanwhile. @param {object} request @param {Turn} [replaced] */
  async submit(request, replaced) {
    const { turns } = this;
    const follow = replaced ? (replaced.run.follows ?? undefined) : turns.at(-1)?.run.id;
    const others = "question" in request ? this.others.chosen() : [];
    const also = others.length > 0 ? others : undefined;
    const run = await startRun({ db: this.database.name, also, follow, ...request });
    if (this.visit.signal.aborted || turns !== this.turns) {
      announce(location.href, run);
      return null;
    }
    if (replaced && replaced === turns.at(-1)) turns.pop()?.element.remove();
    this.add(run);
    announce(path`#/chat/${run.id}`, run);
    return run;
  }

  /** The last turn gives way to its second try, so the model is not told of the failure. @param {Run} failed */
  async retry(failed) {
    const last = this.turns.at(-1);
    const request = { question: failed.question, mode: chosenMode() };
    await this.submit(request, last?.run === failed ? last : undefined);
  }
}

/** @type {Page} */
export async function chatPage(visit) {
  /** @type {[{ databases: Database[] }, Run | null]} */
  const [{ databases }, last] = await Promise.all([
    api.get("/databases"),
    visit.argument ? readRun(visit.argument) : null,
  ]);
  if (databases.length === 0) return noDatabases(visit.me);
  const wanted = last?.db ?? preferences.get("database");
  const database = databases.find(({ name }) => name === wanted) ?? databases[0];
  const conversation = new Conversation(visit, databases, database);
  if (last) {
    conversation.others.show(database.name, last.also ?? []);
    conversation.add(last);
    conversation.loadEarlier();
  } else {
    conversation.startOver(database);
  }
  return h("div", { class: "chat" }, conversation.list, conversation.composer.element);
}
