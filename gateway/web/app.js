// Starts the application: signs in, then shows the page that the address names.
import { chatPage } from "./chat/page.js";
import { api, isUnauthorized } from "./core/api.js";
import { language } from "./core/i18n.js";
import { errorNotice } from "./core/notices.js";
import { preferences } from "./core/preferences.js";
import { connectPage } from "./pages/connect.js";
import { databasesPage } from "./pages/databases.js";
import { evaluationPage } from "./pages/evaluation.js";
import { queuesPage } from "./pages/queues.js";
import { createShell } from "./pages/shell.js";
import { signInPage } from "./pages/sign-in.js";
import { usagePage } from "./pages/usage.js";

/** @import { Identity, Page } from "./core/types.js" */

/** @type {Map<string, Page>} */
const PAGES = new Map([
  ["chat", chatPage],
  ["databases", databasesPage],
  ["connect", connectPage],
  ["queues", queuesPage],
  ["usage", usagePage],
  ["evaluation", evaluationPage],
]);

/** @type {{ me: Identity, shell: ReturnType<typeof createShell> } | null} */
let session = null;
let leavePage = new AbortController();

/** The sign-in link holds its key in the fragment, which must not stay in the address bar. */
function takeKeyFromLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key) {
    preferences.set("key", key);
    history.replaceState(null, "", location.pathname);
  }
  return Boolean(key);
}

async function showPage() {
  if (!session) return;
  const { me, shell } = session;
  leavePage.abort();
  leavePage = new AbortController();
  const { signal } = leavePage;
  const [, name = "", argument = ""] = location.hash.split("/");
  const page = PAGES.get(name) ?? chatPage;
  try {
    const content = await page({ me, argument: decodeURIComponent(argument), signal });
    if (!signal.aborted) shell.show(content);
  } catch (error) {
    if (signal.aborted) return;
    shell.show(errorNotice(error));
    // Either the key may not see this page, or it has been revoked.
    if (isUnauthorized(error) && !(await identify()).me) await start();
  }
}

/** @returns {Promise<{ me?: Identity, error?: unknown }>} */
async function identify() {
  if (!preferences.get("key")) return {};
  try {
    return { me: await api.get("/me") };
  } catch (error) {
    if (isUnauthorized(error)) preferences.set("key", "");
    return { error };
  }
}

async function start() {
  const focused = document.activeElement?.id;
  leavePage.abort();
  document.documentElement.lang = language();
  document.documentElement.dataset.theme = preferences.get("theme");
  const { me, error } = await identify();
  session = me ? { me, shell: createShell(me, start) } : null;
  document.body.replaceChildren(session?.shell.element ?? signInPage(error, start));
  await showPage();
  if (focused) document.getElementById(focused)?.focus();
}

addEventListener("hashchange", () => (takeKeyFromLink() ? start() : showPage()));
takeKeyFromLink();
await start();
