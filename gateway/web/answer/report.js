// "This is wrong": sends an answer to the admins' review list.
import { api, path } from "../core/api.js";
import { actionButton, draftForm, field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { icon } from "../core/icons.js";
import { t } from "../locales/review.js";
import { recount } from "../pages/parts.js";

/** @import { Run } from "../core/types.js" */
/** @import { Action, ActionContext } from "./actions.js" */
/** @import { Marks } from "./marks.js" */

/** @param {Run} run @param {ActionContext} context */
const ownReport = (run, { me, marks }) =>
  marks?.reviews.find((review) => review.run === run.id && review.user === me.user);

/** @param {Run} run @param {Marks} marks @param {ActionContext} context */
function reportForm(run, marks, { closePanel }) {
  const comment = h("textarea", { name: "comment", rows: 2, maxlength: 1000 });
  async function onSubmit() {
    const report = { run: run.id, comment: comment.value.trim() || undefined };
    await api.post("/reviews", report, { isHarmless: true });
    recount();
    await marks.read();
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
  const { marks, openPanel } = context;
  if (!marks || run.error?.kind === "cancelled" || ownReport(run, context)) return null;
  const open = () => openPanel(reportForm(run, marks, context));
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
    await context.marks?.read();
  });
  return h("p", { class: "saved reported" }, icon("flag"), t("report.sent"), undo);
}
