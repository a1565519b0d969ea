// Storing a note, never in place of another without the user's word.
import { api, ApiError } from "../core/api.js";
import { confirmed } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { t } from "../locales/knowledge.js";
import { noteView } from "./kinds.js";

/** @import { Database } from "../core/types.js" */

/** False when the user kept the other note. @param {string} url @param {string} kind @param {object} note */
export async function addNote(url, kind, note) {
  try {
    await api.post(`${url}?replace=false`, note);
  } catch (error) {
    const existing = error instanceof ApiError && error.body?.existing;
    if (!existing) throw error;
    const content = [h("p", {}, t("replace.lead")), noteView(kind, existing)];
    if (!(await confirmed(t("replace.title"), t("replace.action"), content))) return false;
    await api.post(url, note);
  }
  return true;
}

/** What the privacy level means for examples, when it keeps them from the model. @param {Database} database */
export const privacyRemark = ({ options }) =>
  options?.privacy === "schema" && h("small", { class: "doubt" }, t("knowledge.private"));
