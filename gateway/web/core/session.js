// Whose key this tab acts under. It is held here, and not read from the browser's storage for each
// request, so that a tab never sends one person's work with the key of the next.
import { drafts } from "./drafts.js";
import { preferences } from "./preferences.js";

/** @import { Identity } from "./types.js" */

/** Fired on the window when the tab must find out afresh who is signed in. */
export const SESSION_ENDED = "sessionended";

let key = "";
let lifetime = new AbortController();

export const session = {
  key: () => key,
  /** Fires when the person at this tab changes. */
  signal: () => lifetime.signal,

  /** @param {string} accepted @param {Identity} me */
  begin(accepted, me) {
    key = accepted;
    preferences.set("key", accepted);
    drafts.claim(JSON.stringify([me.tenant, me.user]));
  },

  /** Stops whatever was under way. The stored key and the drafts stay. */
  suspend() {
    key = "";
    lifetime.abort();
    lifetime = new AbortController();
  },

  signOut() {
    preferences.set("key", "");
    leave();
  },
};

function leave() {
  if (key) history.replaceState(null, "", location.pathname);
  if (!preferences.get("key")) drafts.claim("");
  dispatchEvent(new Event(SESSION_ENDED));
}

function followOtherTabs() {
  if (preferences.get("key") !== key) leave();
}

addEventListener("storage", (event) => [null, "askq.key"].includes(event.key) && followOtherTabs());
// A page that the Back button restores has missed the events.
addEventListener("pageshow", (event) => event.persisted && followOtherTabs());
