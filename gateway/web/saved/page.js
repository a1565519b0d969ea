// The saved questions, and one of them with its answer.
import { sqlView } from "../answer/code.js";
import { runView } from "../answer/run.js";
import { api, path } from "../core/api.js";
import { actionButton, disclosure, draftForm } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { startRun } from "../core/runs.js";
import { t } from "../locales/saved.js";
import { page, showPageAgain } from "../pages/parts.js";
import { editorDraft, questionEditor } from "./editor.js";
import { scheduleDraft, scheduleForm } from "./schedule-form.js";
import { givenValues, valueFields } from "./values.js";

/** @import { IconName } from "../core/icons.js" */
/** @import { Database, Page, Section, Visit } from "../core/types.js" */
/** @import { Saved } from "./types.js" */

/** @param {string} hash */
const go = (hash) => (location.hash === hash ? showPageAgain() : location.assign(hash));

/** @param {Saved} question */
const facts = ({ db, shared, user }) => [db, shared ? t("saved.by", { user }) : t("saved.private")];

/** @param {HTMLElement} panel @param {Saved | null} question */
async function openEditor(panel, question) {
  /** @type {{ databases: Database[] }} */
  const { databases } = await api.get("/databases");
  const names = databases.map(({ name }) => name);
  const onSaved = (/** @type {string} */ name) => go(path`#/saved/${name}`);
  const close = () => fill(panel);
  fill(panel, questionEditor(question, names, onSaved, close));
}

/** @param {HTMLElement} panel @param {Saved} question */
function openSchedule(panel, question) {
  const close = () => fill(panel);
  fill(panel, scheduleForm(question, close));
}

/** @param {Saved} question */
const questionCard = (question) =>
  h(
    "a",
    { class: "card", href: path`#/saved/${question.name}` },
    h("strong", {}, question.name),
    question.description && h("span", {}, question.description),
    h("small", {}, facts(question).join(" · ")),
    question.broken && h("small", { class: "doubt" }, t("saved.broken")),
  );

async function listPage() {
  /** @type {{ saved: Saved[] }} */
  const { saved } = await api.get("/saved");
  const panel = h("div");
  if (drafts.hasForm(editorDraft(null))) await openEditor(panel, null);
  const add = actionButton([icon("plus"), t("saved.new")], panel, () => openEditor(panel, null));
  return page(
    { title: t("saved.title"), lead: t("saved.lead"), action: add },
    panel,
    saved.length === 0 && h("p", { class: "card quiet" }, icon("star"), t("saved.none")),
    h("div", { class: "database-tabs" }, saved.map(questionCard)),
  );
}

/** @param {Saved} question @param {Visit} visit @param {HTMLElement} panel */
function toolbar(question, { me }, panel) {
  const { name, shared, user } = question;
  const url = path`/saved/${name}`;
  /** @param {IconName} picture @param {string} label @param {() => unknown} work */
  const button = (picture, label, work) =>
    actionButton([icon(picture), label], panel, async () => work());
  async function remove() {
    if (!(await confirmed(t("saved.confirmRemove", { name }), t("saved.remove")))) return;
    await api.delete(url);
    go("#/saved");
  }
  // An admin who makes another's question private can no longer open it.
  const share = () => api.patch(url, { shared: !shared }).then(() => go(afterSharing));
  const afterSharing = user === me.user ? location.hash : "#/saved";
  const mayChange = me.admin || user === me.user;
  return h(
    "div",
    { class: "row" },
    button("clock", t("saved.schedule"), () => openSchedule(panel, question)),
    user === me.user && button("edit", t("saved.edit"), () => openEditor(panel, question)),
    mayChange && button("people", t(shared ? "saved.unshare" : "saved.share"), share),
    mayChange && button("trash", t("saved.remove"), remove),
  );
}

/** @param {Saved} question @param {Visit} visit */
function runner({ name, params }, { me, signal }) {
  const answer = h("div", { class: "stack" });
  /** @param {FormData} values */
  async function onSubmit(values) {
    // An answer for other values must not stand under these.
    fill(answer);
    const run = await startRun({ saved: name, params: givenValues(params, values) });
    const onward = h("a", { class: "link", href: path`#/chat/${run.id}` }, t("saved.onward"));
    fill(answer, runView(run, { me }, signal).element, onward);
    return false;
  }
  const form = draftForm(
    { draft: `values/${name}`, class: "values-form", submit: t("saved.run"), onSubmit },
    valueFields(params),
  );
  return [form, answer];
}

/** @param {Visit} visit */
async function questionPage(visit) {
  /** @type {Saved} */
  const question = await api.get(path`/saved/${visit.argument}`);
  const { name, description, broken, sql, plan } = question;
  const queries = sql ? [sql] : (plan?.blocks.flatMap((block) => block.sql ?? []) ?? []);
  const panel = h("div");
  if (drafts.hasForm(editorDraft(question))) await openEditor(panel, question);
  else if (drafts.hasForm(scheduleDraft(name))) openSchedule(panel, question);
  return page(
    {
      title: description ?? name,
      lead: [...(description ? [name] : []), ...facts(question)].join(" · "),
    },
    toolbar(question, visit, panel),
    broken && notice("error", { kind: "broken", message: broken.message }),
    panel,
    disclosure("card saved-query", [t("editor.query")], () => queries.map((one) => sqlView(one))),
    runner(question, visit),
  );
}

/** @type {Page} */
const savedPage = (visit) => (visit.argument ? questionPage(visit) : listPage());

/** @type {Section} */
export const savedSection = {
  name: "saved",
  page: savedPage,
  group: "main",
  link: { icon: "star", title: () => t("saved.title") },
};
