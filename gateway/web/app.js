// Starts the application: signs in, then shows the page that the address names.
import { chatPage } from "./chat/page.js";
import { acting } from "./core/acting.js";
import { api, isUnauthorized } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { language, t } from "./core/i18n.js";
import { preferences } from "./core/preferences.js";
import { isFromProvider, takePlace, takeTrouble, trouble } from "./core/provider.js";
import { session, SESSION_ENDED } from "./core/session.js";
import { failureView, waitLine } from "./core/waiting.js";
import { applyTheme, brand } from "./pages/appearance.js";
import { mayOpen } from "./pages/navigation.js";
import { emptyState } from "./pages/parts.js";
import { SECTIONS } from "./pages/sections.js";
import { createShell } from "./pages/shell.js";
import { signInPage } from "./pages/sign-in.js";
import { catchDroppedFiles } from "./pages/upload.js";
import { actingStrip } from "./pages/view-as.js";

/** @import { Identity, Page } from "./core/types.js" */

/** @type {{ me: Identity, shell: ReturnType<typeof createShell> } | null} */
let signedIn = null;
let leavePage = new AbortController();

/**
 * The sign-in link holds its key in the fragment, which must not stay in the address bar.
 * @param {string} address What takes its place.
 */
function takeKeyFromLink(address) {
  const key = new URLSearchParams(location.hash.slice(1)).get("key") ?? "";
  if (key) history.replaceState(null, "", address);
  return key;
}

/** @type {Page} */
const adminsOnly = async () => emptyState("key", t("nav.adminsOnly"), t("nav.askAdmin"));

async function showPage() {
  if (!signedIn) return;
  const { me, shell } = signedIn;
  leavePage.abort();
  leavePage = new AbortController();
  const signal = AbortSignal.any([leavePage.signal, session.signal()]);
  const [, name = "", argument = ""] = location.hash.split("/");
  const section = SECTIONS.find((each) => each.name === name);
  const page = !section ? chatPage : mayOpen(section, me) ? section.page : adminsOnly;
  shell.enter(name, waitLine());
  try {
    const content = await page({ me, argument: decodeURIComponent(argument), signal });
    if (!signal.aborted) shell.show(content);
  } catch (error) {
    if (!signal.aborted) shell.show(failureView(error, showPage));
  }
}

/** @param {HTMLElement} screen */
function showScreen(screen) {
  document.documentElement.lang = language();
  fill(document.body, screen);
}

/** @param {HTMLElement} content */
const showAlone = (content) => showScreen(h("main", { class: "alone" }, brand(), content));

/** @param {Identity} me */
function showShell(me) {
  const shell = createShell(me, () => showShell(me).then(focusLanguage));
  signedIn = { me, shell };
  showScreen(shell.element);
  shell.element.before(actingStrip() ?? "");
  return showPage();
}

/** @param {unknown} [error] Why the last key did not work. */
function showSignIn(error) {
  const redraw = () => (showSignIn(error), focusLanguage());
  showScreen(signInPage(error, start, redraw));
}

const focusLanguage = () => document.getElementById("language")?.focus();

/**
 * A key that is offered replaces the stored one only once askq has accepted it.
 * @param {string} [offered]
 */
async function start(offered = "") {
  session.suspend();
  signedIn = null;
  const signal = session.signal();
  const stored = preferences.get("key");
  const key = offered || stored;
  if (!key) return showSignIn();
  showAlone(waitLine());
  try {
    /** @type {Identity} */
    const me = await api.get("/me", { key });
    if (stored && key !== stored) history.replaceState(null, "", location.pathname);
    session.begin(key, me);
    await showShell(acting.rightsOf(me));
  } catch (error) {
    if (signal.aborted) return;
    if (!isUnauthorized(error)) showAlone(failureView(error, () => start(offered)));
    else if (stored && key !== stored) await resumeAfterOldLink();
    else {
      preferences.set("key", "");
      showSignIn(isFromProvider(key) ? trouble("ended") : error);
    }
  }
}

async function resumeAfterOldLink() {
  await start();
  signedIn?.shell.warn({
    kind: "old_link",
    message: t("signIn.oldLink", { user: signedIn.me.user }),
  });
}

addEventListener(SESSION_ENDED, () => start());
addEventListener("hashchange", ({ oldURL }) => {
  const key = takeKeyFromLink(oldURL);
  return key ? start(key) : showPage();
});
catchDroppedFiles(() => signedIn?.me);
applyTheme();
const turnedAway = takeTrouble();
if (turnedAway) showSignIn(turnedAway);
else await start(takeKeyFromLink(takePlace()));
