// One question and its answer.
import { answerCard } from "../answer/card.js";
import { followRun } from "../core/api.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { errorNotice } from "../core/notices.js";
import { progressCard } from "./progress.js";

/** @import { Actions } from "../answer/card.js" */
/** @import { Run } from "../core/types.js" */

/**
 * `finished` resolves once the answer is in the element.
 * @param {Run} run
 * @param {Actions} actions
 * @param {AbortSignal} signal
 */
export function createTurn(run, actions, signal) {
  const title = run.question ?? t(run.follows ? "chat.edited" : "chat.query");
  const element = h("article", { class: "turn" }, h("h2", {}, title));

  async function showAnswer() {
    if (run.finished_at && (!run.answer || run.answer.rows)) {
      element.append(answerCard(run, actions));
      return;
    }
    const progress = progressCard(run);
    element.append(progress.element);
    try {
      const ended = await followRun(run.id, progress.update, signal);
      if (ended) progress.element.replaceWith(answerCard(ended, actions));
    } catch (error) {
      progress.element.replaceWith(errorNotice(error));
    }
  }

  return { element, finished: showAnswer() };
}
