// The user's earlier conversations, with a search over their questions.
import { api, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { t } from "../core/i18n.js";
import { failureView, waitLine } from "../core/waiting.js";

/** @import { Run } from "../core/types.js" */
/** @typedef {{ last: Run, title: string }} Entry */

/** Its `detail` is the run that was added, if one was. */
export const CONVERSATION_CHANGED = "conversationchanged";

const TYPING_PAUSE_MS = 250;
/** The server looks through 10,000 runs for a page, which may hold no question. */
const EMPTY_PAGES_MAX = 10;

/** The user's questions, as far back as they have been read. */
class Listing {
  /** @type {Map<string, Run>} */
  runs = new Map();
  /** Null after the last page. @type {string | null} */
  cursor = "";

  /** @param {string} search */
  constructor(search) {
    this.search = search;
  }

  async readOn() {
    const search = this.search && path`&search=${this.search}`;
    for (let pages = 0; this.cursor !== null && pages < EMPTY_PAGES_MAX; pages++) {
      const url = path`/runs?conversations=true&limit=200&cursor=${this.cursor}` + search;
      /** @type {{ runs: Run[], next: string | null }} */
      const { runs, next } = await api.get(url);
      runs.forEach((run) => this.runs.set(run.id, run));
      this.cursor = next;
      if (runs.length > 0) return;
    }
  }

  newestFirst() {
    return [...this.runs.values()].sort((a, b) => b.created_at.localeCompare(a.created_at));
  }

  /** Each conversation's last run, under its first question. @returns {Entry[]} */
  conversations() {
    const runs = this.newestFirst();
    const followed = new Set(runs.map((run) => run.follows));
    /** @param {Run} run @param {number} index */
    const wasAskedAgain = ({ state, question, follows, db }, index) =>
      state !== "success" &&
      runs
        .slice(0, index)
        .some((run) => run.question === question && run.follows === follows && run.db === db);
    return runs
      .filter((run, index) => !followed.has(run.id) && !wasAskedAgain(run, index))
      .flatMap((last) => {
        let title = last.question;
        for (
          let run = this.runs.get(last.follows ?? "");
          run;
          run = this.runs.get(run.follows ?? "")
        ) {
          title = run.question ?? title;
        }
        return title ? [{ last, title }] : [];
      });
  }
}

/** @param {Entry} entry */
function link({ last, title }) {
  const href = path`#/chat/${last.id}`;
  const hint = `${title}\n${last.db} · ${dateTime(last.created_at)}`;
  return h("a", { href, title: hint, "aria-current": location.hash === href && "page" }, title);
}

export function createHistory() {
  const all = new Listing("");
  let shown = all;
  let isReading = false;
  let typing = 0;
  const list = h("div");
  const footer = h("div");

  /** A match leads to the conversation as it stood at that question. */
  function draw() {
    const entries = shown.search
      ? shown.newestFirst().map((last) => ({ last, title: last.question ?? "" }))
      : shown.conversations();
    input.hidden = all.runs.size === 0 && !all.cursor && !shown.search;
    const isEmpty = entries.length === 0 && shown.cursor === null && !isReading;
    fill(
      list,
      isEmpty ? h("p", {}, t(shown.search ? "nav.noMatch" : "nav.noHistory")) : entries.map(link),
    );
  }

  /** @param {Listing} listing @param {boolean} [readsOn] */
  async function show(listing, readsOn = true) {
    [shown, isReading] = [listing, readsOn];
    draw();
    fill(footer, waitLine());
    try {
      if (readsOn) await listing.readOn();
      if (listing !== shown) return;
      const older = h(
        "button",
        { type: "button", class: "more", onclick: () => show(listing) },
        t("nav.older"),
      );
      fill(footer, listing.cursor !== null && older);
    } catch (error) {
      if (listing === shown)
        fill(
          footer,
          failureView(error, () => show(listing)),
        );
    }
    isReading = false;
    draw();
  }

  const label = t("nav.searchHistory");
  const input = h("input", { type: "search", placeholder: label, "aria-label": label });
  input.addEventListener("input", () => {
    clearTimeout(typing);
    const search = input.value.trim();
    if (search) typing = setTimeout(() => show(new Listing(search)), TYPING_PAUSE_MS);
    else show(all, all.cursor === "");
  });

  /** Marks the current conversation. @param {Run} [added] */
  function refresh(added) {
    if (added) all.runs.set(added.id, added);
    draw();
  }

  show(all);
  const heading = h("h2", {}, t("nav.history"));
  const element = h(
    "nav",
    { class: "history", "aria-label": t("nav.history") },
    heading,
    input,
    list,
    footer,
  );
  return { element, refresh };
}
