// Sharing an answer or its conversation, and pinning it.
import { api, path } from "../core/api.js";
import { actionButton, field } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { readRun } from "../core/runs.js";
import { t } from "../locales/sharing.js";

/** @import { Run, Share } from "../core/types.js" */
/** @import { Action, ActionContext } from "./actions.js" */

const DAY_MS = 86_400_000;

/** @param {Run} run @param {ActionContext} context */
const mayKeep = ({ finished_at: end, user }, { me, thread }) =>
  Boolean(thread && end) && (me.admin || user === me.user);

/** The page does not know the retention, so it asks about any run but a fresh one. @param {Run} run @param {string} label */
const mayLetGo = async ({ created_at: time }, label) =>
  Date.now() - Date.parse(time) < DAY_MS || confirmed(t("share.letGo"), label);

/** Reads again whether it is pinned and shared, and redraws its buttons. @param {Run} run @param {ActionContext} context */
async function refresh(run, { thread }) {
  // With its last link or pin, a run that is past its retention goes.
  const now = await readRun(run.id, { withRows: false }).catch(() => null);
  Object.assign(run, { pinned: now?.pinned, shares: now?.shares });
  thread?.marks.dispatchEvent(new Event("change"));
}

/** A page that came over plain HTTP has no clipboard, so the link is also selected. @param {Share} share */
function linkField({ url, conversation }) {
  const input = h("input", { readonly: true, value: new URL(url, location.href).href });
  input.addEventListener("focus", () => input.select());
  const label = t(conversation ? "share.conversationLink" : "share.answerLink");
  return { input, element: field(label, input) };
}

/** @param {Run} run @param {ActionContext} context */
function sharePanel(run, context) {
  const { errors, closePanel } = context;
  const panel = h("div", { class: "form panel" });

  /** @param {Share} share */
  function linkView(share) {
    const { input, element } = linkField(share);
    const copy = actionButton([t("share.copy")], errors, async () => {
      input.select();
      await navigator.clipboard.writeText(input.value);
      copy.textContent = t("share.copied");
    });
    const withdraw = actionButton([icon("trash"), t("share.withdraw")], errors, async () => {
      if (!(await mayLetGo(run, t("share.withdraw")))) return;
      await api.delete(path`/shares/${share.id}`);
      await refresh(run, context);
      await show();
    });
    return [element, h("div", { class: "row" }, navigator.clipboard && copy, withdraw)];
  }

  /** @param {boolean} conversation */
  function maker(conversation) {
    const label = t(conversation ? "share.conversation" : "share.answer");
    return actionButton([icon("link"), label], errors, async () => {
      await api.post("/shares", { run: run.id, conversation }, { isHarmless: true });
      await refresh(run, context);
      await show();
      panel.querySelector("input")?.focus();
    });
  }

  async function show() {
    /** @type {Share[]} */
    const shares = await Promise.all(
      (run.shares ?? []).map(({ id }) => api.get(path`/shares/${id}`)),
    );
    const made = shares.filter((share) => share.run === run.id).map((share) => share.conversation);
    const kinds = (run.follows ? [false, true] : [false]).filter((kind) => !made.includes(kind));
    const close = h(
      "button",
      { type: "button", class: "button", onclick: closePanel },
      t("share.close"),
    );
    fill(
      panel,
      shares.flatMap(linkView),
      h("small", {}, t("share.hint")),
      h("div", { class: "row" }, kinds.map(maker), close),
    );
  }

  return show().then(() => panel);
}

/** @type {Action} */
export function shareButton(run, context) {
  if (!mayKeep(run, context)) return null;
  return actionButton([icon("link"), t("share.button")], context.errors, async () =>
    context.openPanel(await sharePanel(run, context)),
  );
}

/** @type {Action} */
export function pinButton(run, context) {
  if (!mayKeep(run, context)) return null;
  const label = t(run.pinned ? "pin.remove" : "pin.button");
  return actionButton([icon("pin"), label], context.errors, async () => {
    if (run.pinned && !(await mayLetGo(run, label))) return;
    const url = path`/runs/${run.id}/pin`;
    await (run.pinned ? api.delete(url) : api.post(url, {}, { isHarmless: true }));
    await refresh(run, context);
    context.card.focus({ preventScroll: true });
  });
}

/** @type {Action} */
export const keptMarks = ({ pinned, shares = [] }, { thread }) => [
  thread && pinned && h("p", { class: "saved" }, icon("pin"), t("pin.isPinned")),
  thread && shares.length > 0 && h("p", { class: "saved" }, icon("link"), t("share.isShared")),
];
