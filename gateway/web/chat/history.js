// The user's earlier conversations.
import { api, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { t } from "../core/i18n.js";
import { errorNotice } from "../core/notices.js";

/** @import { Identity, Run } from "../core/types.js" */

export const CONVERSATION_CHANGED = "conversationchanged";

/** Each conversation's last run, under its first question. @param {Run[]} runs */
function conversations(runs) {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const followed = new Set(runs.map((run) => run.follows));
  return runs
    .filter((run) => !followed.has(run.id))
    .flatMap((last) => {
      let title = last.question;
      for (let run = byId.get(last.follows ?? ""); run; run = byId.get(run.follows ?? "")) {
        title = run.question ?? title;
      }
      return title ? [{ last, title }] : [];
    });
}

/** @param {{ last: Run, title: string }} conversation */
function entry({ last, title }) {
  const href = path`#/chat/${last.id}`;
  const hint = `${title}\n${last.db} · ${dateTime(last.created_at)}`;
  return h("a", { href, title: hint, "aria-current": location.hash === href && "page" }, title);
}

/** @param {Identity} me */
export function createHistory(me) {
  const element = h("nav", { class: "history", "aria-label": t("nav.history") });
  /** @type {Map<string, Run>} */
  const known = new Map();
  /** Undefined before the first page, and null after the last. @type {string | null | undefined} */
  let cursor;

  function draw() {
    const runs = [...known.values()].sort((a, b) => b.created_at.localeCompare(a.created_at));
    const entries = conversations(runs).map(entry);
    const older = () => load(cursor ?? "");
    fill(
      element,
      h("h2", {}, t("nav.history")),
      entries.length > 0 ? entries : h("p", {}, t("nav.noHistory")),
      cursor && h("button", { type: "button", class: "more", onclick: older }, t("nav.older")),
    );
  }

  /** @param {string} from Empty for the newest runs. */
  async function load(from) {
    try {
      /** @type {{ runs: Run[], next: string | null }} */
      const { runs, next } = await api.get(path`/runs?limit=200&cursor=${from}`);
      // An admin's key lists the whole tenant's runs.
      runs.filter((run) => run.user === me.user).forEach((run) => known.set(run.id, run));
      if (from || cursor === undefined) cursor = next;
      draw();
    } catch (error) {
      fill(element, errorNotice(error));
    }
  }

  return { element, refresh: () => load("") };
}
