// One question and its answer.
import { answerCard } from "../answer/card.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { errorNotice } from "../core/notices.js";
import { followRun } from "../core/runs.js";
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
    const trouble = h("div", { class: "trouble" });
    element.append(progress.element, trouble);
    /** @param {Run} changed */
    function onProgress(changed) {
      fill(trouble);
      (changed.answer ? showAnswer : progress.update)(changed);
    }
    /** @param {unknown} error */
    function onTrouble(error) {
      progress.lose();
      if (trouble.childElementCount === 0) fill(trouble, errorNotice(error));
      element.append(trouble);
    }
    try {
      const ended = await followRun(run.id, { onProgress, onTrouble }, signal);
      trouble.remove();
      if (ended) showAnswer(ended);
    } catch (error) {
      fill(element, title, errorNotice(error), card?.element);
    }
  }

  if (run.finished_at && (!run.answer || run.answer.rows)) showAnswer(run);
  else follow();
  return element;
}
