// One question and its answer.
import { answerCard } from "../answer/card.js";
import { followRun } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { errorNotice } from "../core/notices.js";
import { progressCard } from "./progress.js";

/** @import { Actions } from "../answer/card.js" */
/** @import { Run } from "../core/types.js" */

/**
 * `onAnswer` is called once the answer is in the element, which may be before its caption.
 * @param {Run} run
 * @param {Actions} actions
 * @param {AbortSignal} signal
 * @param {() => void} onAnswer
 */
export function createTurn(run, actions, signal, onAnswer) {
  const title = h("h2", {}, run.question ?? t(run.follows ? "chat.edited" : "chat.query"));
  const element = h("article", { class: "turn" }, title);
  /** @type {ReturnType<typeof answerCard> | undefined} */
  let card;

  /** @param {Run} answered */
  function showAnswer(answered) {
    if (card) {
      card.update(answered);
      return;
    }
    card = answerCard(answered, actions);
    fill(element, title, card.element);
    onAnswer();
  }

  async function follow() {
    const progress = progressCard(run);
    element.append(progress.element);
    /** @param {Run} changed */
    const onProgress = (changed) => (changed.answer ? showAnswer : progress.update)(changed);
    try {
      const ended = await followRun(run.id, onProgress, signal);
      if (ended) showAnswer(ended);
    } catch (error) {
      fill(element, title, errorNotice(error), card?.element);
    }
  }

  if (run.finished_at && (!run.answer || run.answer.rows)) showAnswer(run);
  else follow();
  return element;
}
