// What is shared or pinned, and at #/shared/ID one share as a colleague sees it.
import { Marks } from "../answer/marks.js";
import { runView } from "../answer/run.js";
import { api, path } from "../core/api.js";
import { actionButton } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { icon } from "../core/icons.js";
import { readRun, startRun } from "../core/runs.js";
import { loaded } from "../core/waiting.js";
import { t } from "../locales/sharing.js";
import { page } from "./parts.js";

/** @import { Page, Pin, Run, Section, Share, SharedRun } from "../core/types.js" */
/** @typedef {(run: Run) => HTMLElement} ShowRun */

/** @param {SharedRun} turn @param {Share} share @param {ShowRun} show */
function offerToRun({ id, question, follows }, share, show) {
  const errors = h("div");
  const stage = h("div", { class: "repeated" });
  /** @param {string} label @param {object} request @param {string} [url] */
  const starter = (label, request, url) =>
    actionButton([icon("play"), label], errors, async () => {
      const run = await startRun(request, url);
      const remark = h("p", { class: "doubt" }, t("share.own", { user: share.user }));
      fill(stage, remark, show(run));
    });
  const buttons = [
    starter(t("share.runAgain"), { run: id }, path`/shares/${share.id}/run`),
    question && !follows && starter(t("share.askAgain"), { db: share.db, question }),
  ];
  const offer = [h("p", {}, t("share.uncovered")), h("div", { class: "row" }, buttons), errors];
  return [h("div", { class: "card form" }, offer), stage];
}

/** @param {SharedRun} turn @param {Share} share @param {ShowRun} show @param {AbortSignal} signal */
function turnView(turn, share, show, signal) {
  const answer = async () => show(await readRun(turn.id, { signal }));
  const content = turn.covered ? loaded(answer).element : offerToRun(turn, share, show);
  return h("article", { class: "turn" }, h("h2", {}, turn.question ?? t("chat.query")), content);
}

/** @type {Page} */
async function sharePage({ argument, me, signal }) {
  /** @type {Share} */
  const share = await api.get(path`/shares/${argument}`);
  const { db, user, runs = [], conversation, created_at: time } = share;
  const marks = new Marks(db, me);
  await marks.read();
  /** @type {ShowRun} */
  const show = (run) => runView(run, { me, marks }, signal).element;
  const onward = path`#/chat/${share.run}`;
  return page(
    {
      title: t(conversation ? "share.ofConversation" : "share.ofAnswer"),
      lead: t("share.by", { user, db, time: dateTime(time) }),
      action:
        runs.at(-1)?.covered &&
        h("a", { class: "button", href: onward }, icon("chat"), t("share.continue")),
    },
    runs.map((turn) => turnView(turn, share, show, signal)),
  );
}

/**
 * @param {Share | Pin} entry
 * @param {string} href
 * @param {{ label: string, url: string, reload: () => Promise<void> }} removal
 */
function entryView(entry, href, { label, url, reload }) {
  const errors = h("div");
  const remove = actionButton([label], errors, async () => {
    if (!(await confirmed(t("share.letGo"), label))) return;
    await api.delete(url);
    await reload();
  });
  const kind = "conversation" in entry && entry.conversation ? [t("share.ofConversation")] : [];
  const facts = [...kind, entry.db, entry.user, dateTime(entry.created_at)].join(" · ");
  const title = h("a", { class: "link", href }, entry.title ?? t("chat.query"));
  const about = h("div", {}, title, h("small", {}, facts), errors);
  return h("div", { class: "card kept" }, about, remove);
}

function listPage() {
  /** @type {ReturnType<typeof loaded>} */
  const list = loaded(async () => {
    /** @type {[{ shares: Share[] }, { pins: Pin[] }]} */
    const [{ shares }, { pins }] = await Promise.all([api.get("/shares"), api.get("/pins")]);
    const { reload } = list;
    const links = shares.map((share) =>
      entryView(share, path`#/shared/${share.id}`, {
        label: t("share.withdraw"),
        url: path`/shares/${share.id}`,
        reload,
      }),
    );
    const pinned = pins.map((pin) =>
      entryView(pin, path`#/chat/${pin.run}`, {
        label: t("pin.remove"),
        url: path`/runs/${pin.run}/pin`,
        reload,
      }),
    );
    return [
      h("h2", {}, t("share.links")),
      ...(links.length > 0 ? links : [h("p", { class: "card quiet" }, t("share.noLinks"))]),
      h("h2", {}, t("pin.title")),
      ...(pinned.length > 0 ? pinned : [h("p", { class: "card quiet" }, t("pin.none"))]),
    ];
  });
  return page({ title: t("share.title"), lead: t("share.lead") }, list.element);
}

/** @type {Section} */
export const sharedSection = {
  name: "shared",
  page: async (visit) => (visit.argument ? sharePage(visit) : listPage()),
  group: "main",
  link: { icon: "link", title: () => t("share.title") },
};
