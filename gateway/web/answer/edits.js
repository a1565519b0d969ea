// The reader's changes to a run's queries and code. They are drafts: the run stays as it was.
import { drafts } from "../core/drafts.js";

/** @import { Block, Plan, Run } from "../core/types.js" */

/** Bubbles from the working whenever its code changes. */
export const EDITED = "edited";

/** @param {Block} block */
const sourceField = (block) => (block.type === "sql" ? "sql" : "code");

/** @param {Block} block */
export const sourceOf = (block) => String(block[sourceField(block)] ?? "");

/** @param {Run} run @param {number} index */
const draftName = (run, index) => `edit/${run.id}/${index}`;

/** @param {Run} run @param {number} index Of the block. @param {string} text */
export function keepEdit(run, index, text) {
  const original = run.plan?.blocks[index];
  if (original && text === sourceOf(original)) drafts.forget(draftName(run, index));
  else drafts.set(draftName(run, index), text);
}

/** @param {Run} run */
export const isEdited = (run) =>
  Boolean(run.plan?.blocks?.some((_, index) => drafts.get(draftName(run, index)) !== null));

/** @param {Run} run */
export const undoEdits = (run) =>
  run.plan?.blocks.forEach((_, index) => drafts.forget(draftName(run, index)));

/** @param {Run} run @param {Plan} plan The run's. @returns {Plan} */
export function editedPlan(run, plan) {
  const blocks = plan.blocks.map((block, index) => ({
    ...block,
    [sourceField(block)]: drafts.get(draftName(run, index)) ?? sourceOf(block),
  }));
  return { ...plan, blocks };
}

/** A plan as a request or an example holds it: a lone query stands by itself. @param {Plan} plan */
export function planOrQuery(plan) {
  const [first, ...others] = plan.blocks;
  return first.type === "sql" && others.length === 0 && !first.db ? { sql: first.sql } : { plan };
}
