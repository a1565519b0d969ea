// A run from its start to its end: first its progress, then its answer.
import { fill, h } from "../core/dom.js";
import { errorNotice } from "../core/notices.js";
import { followRun } from "../core/runs.js";
import { answerCard } from "./card.js";
import { progressCard } from "./progress.js";

/** @import { Run } from "../core/types.js" */
/** @import { Surroundings } from "./card.js" */

/**
 * `settled` resolves once the run has an answer or has failed, which may be before its caption, or
 * once it is no longer followed.
 * @param {Run} run
 * @param {Surroundings} surroundings
 * @param {AbortSignal} signal
 */
export function runView(run, surroundings, signal) {
  const stage = h("div");
  const trouble = h("div", { class: "trouble" });
  /** @type {ReturnType<typeof answerCard> | undefined} */
  let card;
  let settle = () => {};
  /** @type {Promise<void>} */
  const settled = new Promise((resolve) => (settle = resolve));

  /** @param {Run} answered */
  function showAnswer(answered) {
    fill(trouble);
    card?.update(answered);
    if (card) return;
    card = answerCard(answered, surroundings);
    fill(stage, card.element);
    settle();
  }

  async function follow() {
    const progress = progressCard(run);
    fill(stage, progress.element);
    /** @param {Run} changed */
    function onProgress(changed) {
      fill(trouble);
      (changed.answer ? showAnswer : progress.update)(changed);
    }
    /** @param {unknown} error */
    function onTrouble(error) {
      progress.lose();
      if (trouble.childElementCount === 0) fill(trouble, errorNotice(error));
    }
    try {
      const ended = await followRun(run.id, { onProgress, onTrouble }, signal);
      if (ended) showAnswer(ended);
    } catch (error) {
      progress.element.remove();
      fill(trouble, errorNotice(error));
    }
    settle();
  }

  if (run.finished_at && (!run.answer || run.answer.rows)) showAnswer(run);
  else follow();
  return { element: h("div", {}, stage, trouble), settled };
}
