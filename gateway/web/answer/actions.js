// What can be done with an answer, and what has been done with it.
import { actionButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { saveButton, valuesMark } from "../saved/keeping.js";
import { downloadButtons } from "./files.js";
import { reportButton, reportedMark } from "./report.js";
import { keptMarks, pinButton, shareButton } from "./sharing.js";
import { verifiedMark, verifyButton } from "./verify.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Database, Identity, Run } from "../core/types.js" */
/** @import { Marks } from "./marks.js" */

/**
 * The conversation round an answer. `question` is the one that the run answers, also when the run
 * is an edit, and `standsAlone` says that no question came before that.
 * @typedef {{
 *   database: Database, marks: Marks, question: string, standsAlone: boolean,
 *   submit: (request: object) => Promise<void>, retry: () => Promise<void>, reword: () => void,
 * }} Thread
 */

/**
 * The panel lies under the buttons, and holds one form at a time. `restorePanel` calls its argument
 * only while the card is new, for a form that was left half filled. An answer that is shown by
 * itself has no `thread`, and can be reported only if it has `marks`.
 * @typedef {{
 *   me: Identity, thread?: Thread, marks?: Marks, card: HTMLElement, errors: HTMLElement,
 *   openPanel: (form: HTMLElement) => void, closePanel: () => void,
 *   restorePanel: (open: () => void) => void,
 * }} ActionContext
 */

/** It is called again whenever the run or its marks change. @typedef {(run: Run, context: ActionContext) => Child | Child[]} Action */

/** @type {Action} */
function retryButtons({ question, error }, { thread, errors }) {
  if (!thread || !question || !error) return null;
  return [
    actionButton([icon("refresh"), t("answer.retry")], errors, thread.retry),
    h(
      "button",
      { type: "button", class: "button", onclick: thread.reword },
      icon("edit"),
      t("answer.reword"),
    ),
  ];
}

/** @type {Action[]} */
export const BUTTONS = [
  retryButtons,
  downloadButtons,
  saveButton,
  shareButton,
  pinButton,
  verifyButton,
  reportButton,
];

/** Lines under the buttons. @type {Action[]} */
export const MARKS = [valuesMark, verifiedMark, reportedMark, keptMarks];
