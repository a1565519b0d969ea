// "View as": the groups and attributes that this tab acts with, in place of all its rights.
import { drafts } from "./drafts.js";

/** @import { Identity } from "./types.js" */
/** @typedef {{ groups: string[], attributes?: Record<string, string> }} Acting */

/** A header holds only Latin-1, and JSON can spell anything else. @param {string} unit */
const escapeUnit = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

export const acting = {
  /** @returns {Acting | null} */
  get: () => drafts.get("acting"),
  /** @param {Acting | null} chosen */
  set: (chosen) => (chosen ? drafts.set("acting", chosen) : drafts.forget("acting")),

  /** @returns {Record<string, string>} */
  headers() {
    const chosen = acting.get();
    return chosen ? { "X-Askq-As": JSON.stringify(chosen).replace(/[^ -~]/g, escapeUnit) } : {};
  },

  /** @param {Identity} me @returns {Identity} */
  rightsOf: (me) => (acting.get() ? { ...me, admin: false, owner: false } : me),
};
