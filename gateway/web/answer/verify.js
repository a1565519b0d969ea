// "Save as verified": the exact question and the exact query, shown before they are stored.
import { path } from "../core/api.js";
import { draftForm, field } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { addNote, privacyRemark } from "../knowledge/saving.js";
import { planView } from "./code.js";
import { EDITED, editedPlan, isEdited, planOrQuery, sourceOf } from "./edits.js";

/** @import { Note, Plan, Run } from "../core/types.js" */
/** @import { Action, ActionContext, Thread } from "./actions.js" */

/** @param {Plan} plan */
const textOf = ({ blocks }) => blocks.map((block) => sourceOf(block).trim()).join("\n");

/** The examples that hold this very query. @param {Plan} plan @param {Note[]} examples */
const examplesOf = (plan, examples) =>
  examples.filter(
    ({ sql, plan: own, db_id: other }) => !other && (own ? textOf(own) : sql) === textOf(plan),
  );

/** What a form will store, kept up with the edits. @param {Run} run @param {Plan} plan @param {HTMLElement} card */
export function queryToStore(run, plan, card) {
  const query = h("div", { class: "stack" });
  const show = () =>
    fill(
      query,
      planView(editedPlan(run, plan)),
      isEdited(run) && h("small", { class: "doubt" }, t("verify.edited")),
    );
  card.addEventListener(EDITED, () => query.isConnected && show());
  show();
  return query;
}

/** @param {Run} run @param {Plan} plan @param {Thread} thread @param {ActionContext} context */
function saveForm(run, plan, thread, { card, closePanel }) {
  const question = h("textarea", { name: "question", required: true, rows: 1 }, thread.question);
  return draftForm(
    {
      draft: `verify/${run.id}`,
      class: "form panel",
      submit: t("form.save"),
      onCancel: closePanel,
      async onSubmit() {
        const example = { question: question.value.trim(), ...planOrQuery(editedPlan(run, plan)) };
        if (!(await addNote(path`/databases/${run.db}/examples`, "examples", example)))
          return false;
        await thread.marks.read();
        return closePanel();
      },
    },
    h("h3", {}, t("answer.save")),
    field(
      t("verify.question"),
      question,
      t(thread.standsAlone ? "verify.hint" : "verify.followUp"),
    ),
    queryToStore(run, plan, card),
    privacyRemark(thread.database),
  );
}

/** @type {Action} */
export function verifyButton(run, context) {
  const { me, thread, openPanel } = context;
  const { plan, answer } = run;
  const canBeExample = run.state === "success" && !run.params && !run.also;
  if (!me.admin || !thread || !plan || !canBeExample) return null;
  const saved = examplesOf(editedPlan(run, plan), thread.marks.examples);
  const isKnown = saved.some(({ question }) => question === thread.question);
  if (isKnown || (answer?.verified && !isEdited(run))) return null;
  const open = () => openPanel(saveForm(run, plan, thread, context));
  if (drafts.hasForm(`verify/${run.id}`)) context.restorePanel(open);
  return h(
    "button",
    { type: "button", class: "button", onclick: open },
    icon("check"),
    t("answer.save"),
  );
}

/** Read from the stored examples, so it says only what is so. @type {Action} */
export function verifiedMark(run, { thread }) {
  const { plan, answer } = run;
  if (!thread || !plan?.blocks?.length) return null;
  const [own] = answer?.verified ? [] : examplesOf(plan, thread.marks.examples).slice(-1);
  const [edited] = isEdited(run)
    ? examplesOf(editedPlan(run, plan), thread.marks.examples).slice(-1)
    : [];
  const saved = edited ?? own;
  if (!saved) return null;
  const words = t(edited ? "verify.savedEdit" : "verify.saved", { question: saved.question ?? "" });
  return h(
    "div",
    {},
    h("p", { class: "saved" }, icon("check"), words),
    privacyRemark(thread.database),
  );
}
