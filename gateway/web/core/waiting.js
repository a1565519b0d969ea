// What is shown while askq is being asked, and when it does not answer.
import { isKind, pause } from "./api.js";
import { fill, h } from "./dom.js";
import { elapsed } from "./format.js";
import { t } from "./i18n.js";
import { errorNotice } from "./notices.js";

/** @import { Child } from "./dom.js" */

const NOTICEABLE_MS = 2000;
const REFRESH_MS = 2000;
/** Of each request by which a view keeps itself up to date. */
const REFRESH_LIMIT_MS = 5000;

/** The time since `start`, once that is long enough to notice. */
export class Stopwatch extends HTMLElement {
  constructor(start = Date.now()) {
    super();
    this.start = start;
  }

  connectedCallback() {
    const tick = () => {
      const ms = Date.now() - this.start;
      this.textContent = ms < NOTICEABLE_MS ? "" : elapsed(ms);
    };
    tick();
    this.timer = setInterval(tick, 1000);
  }

  disconnectedCallback() {
    clearInterval(this.timer);
  }
}
customElements.define("stop-watch", Stopwatch);

/** @param {string} [text] */
export const waitLine = (text = t("wait.loading")) =>
  h(
    "div",
    { class: "wait", "data-state": "executing" },
    h("span", { class: "mark" }),
    h("span", { role: "status" }, text),
    new Stopwatch(),
  );

/** With a button, unless trying again cannot help. @param {unknown} error @param {() => unknown} retry */
export function failureView(error, retry) {
  const again = h("button", { type: "button", class: "button", onclick: retry }, t("wait.retry"));
  const isFinal = isKind(error, "not_found", "unauthorized", "invalid_request");
  return h("div", { class: "failure" }, errorNotice(error), !isFinal && again);
}

/**
 * A part of a page that shows a wait, and then its content or what went wrong.
 * `reload` makes the content again, and leaves the old in view meanwhile.
 * @param {() => Promise<Child | Child[]>} make
 */
export function loaded(make) {
  const element = h("div", { class: "stack" }, waitLine());
  let latest = 0;
  function retry() {
    fill(element, waitLine());
    return reload();
  }
  async function reload() {
    const turn = ++latest;
    const content = await make().catch((error) => failureView(error, retry));
    if (turn === latest) fill(element, content);
  }
  reload();
  return { element, reload };
}

/**
 * A part of a page that is kept up to date until `signal` fires. Figures that could not be
 * confirmed are taken away, and never left standing.
 * @template Data
 * @param {(options: { limitMs: number, signal: AbortSignal }) => Promise<Data>} read
 * @param {(data: Data) => Child | Child[]} draw
 * @param {AbortSignal} signal
 */
export function live(read, draw, signal) {
  const element = h("div", { class: "stack" }, waitLine());
  async function keepUp() {
    for (let shown = ""; !signal.aborted; await pause(REFRESH_MS)) {
      try {
        const data = await read({ limitMs: REFRESH_LIMIT_MS, signal });
        // Drawing again drops the focus and any selection, so it waits for a change.
        if (JSON.stringify(data) !== shown) fill(element, draw(data));
        shown = JSON.stringify(data);
      } catch (error) {
        if (shown !== String(error)) fill(element, errorNotice(error), waitLine(t("wait.trying")));
        shown = String(error);
      }
    }
  }
  keepUp();
  return element;
}
