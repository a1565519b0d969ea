// What has been made of a database's answers: verified examples, and reports that one is wrong.
import { api, path } from "../core/api.js";

/** @import { Identity, Note, Review } from "../core/types.js" */

/** It fires "change". While a list cannot be read, no answer is marked from it. */
export class Marks extends EventTarget {
  /** @type {Note[]} */
  examples = [];
  /** @type {Review[]} */
  reviews = [];

  /** @param {string} database @param {Identity} me */
  constructor(database, me) {
    super();
    this.database = database;
    this.me = me;
  }

  async read() {
    const [notes, list] = await Promise.allSettled([
      this.me.admin ? api.get(path`/databases/${this.database}/notes/examples`) : { examples: [] },
      api.get("/reviews"),
    ]);
    this.examples = notes.status === "fulfilled" ? notes.value.examples : [];
    this.reviews = list.status === "fulfilled" ? list.value.reviews : [];
    this.dispatchEvent(new Event("change"));
  }
}
