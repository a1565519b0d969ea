// The answers that someone called wrong. An admin corrects the query, which then answers that
// question, teaches the model, and is measured by `askq eval`.
import { codeField, sqlView } from "../answer/code.js";
import { runView } from "../answer/run.js";
import { api, path } from "../core/api.js";
import { actionButton, disclosure, draftForm, field } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { dateTime } from "../core/format.js";
import { icon } from "../core/icons.js";
import { startRun } from "../core/runs.js";
import { loaded } from "../core/waiting.js";
import { addNote, privacyRemark } from "../knowledge/saving.js";
import { t } from "../locales/review.js";
import { page, recount } from "./parts.js";

/** @import { Database, Page, Review, Section, Visit } from "../core/types.js" */
/** @typedef {Visit & { databases: Database[], reload: () => Promise<void> }} Desk */

/** With no more reports than this, each is shown open. */
const OPEN_REPORTS_MAX = 2;

/** @param {Review[]} reviews */
const openOf = (reviews) => reviews.filter(({ state }) => state === "open");

/** @param {Review} review */
const questionOf = ({ question, earlier }) => question ?? earlier?.at(-1) ?? "";

/** @param {Review} review @param {Desk} desk @param {HTMLElement} errors */
function removeButton({ id, state }, desk, errors) {
  const label = t(state === "open" ? "review.dismiss" : "review.remove");
  return actionButton([icon("trash"), label], errors, async () => {
    const question = t(state === "open" ? "review.confirmDismiss" : "review.confirmRemove");
    if (!(await confirmed(question, label))) return;
    await api.delete(path`/reviews/${id}`);
    await desk.reload();
  });
}

/** @param {Review} review @param {Desk} desk */
function correctionForm(review, desk) {
  const { id, db, sql = "", earlier } = review;
  const errors = h("div");
  const trial = h("div");
  /** @param {FormData} values */
  const queryIn = (values) => String(values.get("sql")).replaceAll("\r\n", "\n").trim();
  const tryIt = actionButton([icon("play"), t("review.try")], errors, async () => {
    const run = await startRun({ db, sql: queryIn(new FormData(form)) });
    fill(trial, runView(run, { me: desk.me }, desk.signal).element);
  });
  /** @param {FormData} values */
  async function onSubmit(values) {
    const correction = { question: String(values.get("question")).trim(), sql: queryIn(values) };
    if (correction.sql === sql.trim() && !(await confirmed(t("review.unchanged"), t("form.save"))))
      return false;
    if (!(await addNote(path`/reviews/${id}/correct`, "examples", correction))) return false;
    form.reset();
    return desk.reload();
  }
  const question = h("textarea", { name: "question", required: true, rows: 1 }, questionOf(review));
  const database = desk.databases.find(({ name }) => name === db);
  /** @type {HTMLFormElement} */
  const form = draftForm(
    { draft: `review/${id}`, class: "form", submit: t("answer.save"), onSubmit },
    field(t("verify.question"), question, t(earlier ? "verify.followUp" : "verify.hint")),
    codeField(t("review.query"), "sql", sql),
    review.has_python && h("small", { class: "doubt" }, t("review.python")),
    database && privacyRemark(database),
    trial,
    errors,
  );
  // Rows from an older text of the query would be taken for this one's.
  form.querySelector(".editor")?.addEventListener("input", () => fill(trial));
  form.lastElementChild?.append(tryIt, removeButton(review, desk, errors));
  return form;
}

/** @param {Review} review @param {string} title */
const summary = ({ db, user, created_at: time }, title) => [
  h("strong", {}, title || t("chat.query")),
  h("small", {}, [db, user, dateTime(time)].join(" · ")),
];

/** @param {Review} review @param {Desk} desk @param {boolean} isOpen */
function reportCard(review, desk, isOpen) {
  const { id, run, comment, earlier } = review;
  const card = disclosure("card review", summary(review, questionOf(review)), () => [
    comment && h("blockquote", {}, comment),
    earlier && h("small", {}, t("review.after", { questions: earlier.join(" → ") })),
    h("a", { class: "link", href: path`#/chat/${run}` }, t("review.see")),
    correctionForm(review, desk),
  ]);
  card.open = isOpen || drafts.hasForm(`review/${id}`);
  return card;
}

/** @param {Review} review @param {Desk} desk */
function correctedCard(review, desk) {
  const { correction, corrected_by: user = "" } = review;
  const errors = h("div");
  return disclosure("card review", summary(review, correction?.question ?? ""), () => [
    h("div", { class: "block" }, sqlView(correction?.sql ?? "")),
    h(
      "div",
      { class: "row" },
      removeButton(review, desk, errors),
      h("small", {}, t("review.by", { user })),
    ),
    errors,
  ]);
}

/** @param {Review[]} reviews @param {Desk} desk */
function reviewList(reviews, desk) {
  const open = openOf(reviews);
  const corrected = reviews.filter(({ state }) => state === "corrected");
  const measured = [
    h("h2", {}, t("review.corrected")),
    h("small", {}, t("review.measure"), " ", h("code", {}, "askq eval run --reviewed")),
    ...corrected.map((review) => correctedCard(review, desk)),
  ];
  return [
    open.length === 0 && h("p", { class: "card quiet" }, icon("check"), t("review.none")),
    ...open.map((review) => reportCard(review, desk, open.length <= OPEN_REPORTS_MAX)),
    ...(corrected.length > 0 ? measured : []),
  ];
}

/** @type {Page} */
async function reviewPage(visit) {
  /** @type {ReturnType<typeof loaded>} */
  const list = loaded(async () => {
    const [{ reviews }, { databases }] = await Promise.all([
      api.get("/reviews"),
      api.get("/databases"),
    ]);
    recount();
    return reviewList(reviews, { ...visit, databases, reload: list.reload });
  });
  return page({ title: t("review.title"), lead: t("review.lead") }, list.element);
}

/** @type {Section} */
export const reviewSection = {
  name: "review",
  page: reviewPage,
  group: "admin",
  link: { icon: "flag", title: () => t("review.title") },
  count: async () => openOf((await api.get("/reviews")).reviews).length,
};
