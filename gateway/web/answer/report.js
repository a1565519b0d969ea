// "This is wrong": sends an answer to the admins' review list.
import { api, path } from "../core/api.js";
import { actionButton, draftForm, field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { icon } from "../core/icons.js";
import { t } from "../locales/review.js";
import { recount } from "../pages/parts.js";

/** @import { Run } from "../core/types.js" */
/** @import { Action, ActionContext, Thread } from "./actions.js" */

/** @param {Run} run @param {ActionContext} context */
const ownReport = (run, { me, thread }) =>
  thread?.marks.reviews.find((review) => review.run === run.id && review.user === me.user);

/** @param {Run} run @param {Thread} thread @param {ActionContext} context */
function reportForm(run, thread, { closePanel }) {
  const comment = h("textarea", { name: "comment", rows: 2, maxlength: 1000 });
  async function onSubmit() {
    const report = { run: run.id, comment: comment.value.trim() || undefined };
    await api.post("/reviews", report, { isHarmless: true });
    recount();
    await thread.marks.read();
    closePanel();
  }
  return draftForm(
    {
      draft: `report/${run.id}`,
      class: "form panel",
      submit: t("report.send"),
      onSubmit,
      onCancel: closePanel,
    },
    field(t("report.comment"), comment, t("report.hint")),
  );
}

/** @type {Action} */
export function reportButton(run, context) {
  const { thread, openPanel } = context;
  if (!thread || run.error?.kind === "cancelled" || ownReport(run, context)) return null;
  const open = () => openPanel(reportForm(run, thread, context));
  if (drafts.hasForm(`report/${run.id}`)) context.restorePanel(open);
  return h(
    "button",
    { type: "button", class: "button", onclick: open },
    icon("flag"),
    t("report.button"),
  );
}

/** @type {Action} */
export function reportedMark(run, context) {
  const report = ownReport(run, context);
  if (!report) return null;
  if (report.state === "corrected")
    return h("p", { class: "saved reported" }, icon("flag"), t("report.corrected"));
  const undo = actionButton([t("report.undo")], context.errors, async () => {
    await api.delete(path`/reviews/${report.id}`);
    recount();
    await context.thread?.marks.read();
  });
  return h("p", { class: "saved reported" }, icon("flag"), t("report.sent"), undo);
}
