// What an empty conversation shows: questions to start from.
import { api, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { savedOffers } from "../saved/keeping.js";

/** @import { Database } from "../core/types.js" */

const SAMPLES_MAX = 6;

/** The owner's questions, or else some made from the largest tables' names. @param {string} name */
async function sampleQuestions(name) {
  /** @type {{ questions: string[] }} */
  const { questions } = await api.get(path`/databases/${name}/questions`);
  if (questions.length > 0) return questions.slice(0, SAMPLES_MAX);
  /** @type {Database} */
  const { tables = [] } = await api.get(path`/databases/${name}`);
  return [...tables]
    .sort((a, b) => (b.row_count ?? 0) - (a.row_count ?? 0))
    .slice(0, 2)
    .flatMap(({ name: table }) => [t("sample.count", { table }), t("sample.rows", { table })]);
}

/** @param {string} database @param {(question: string) => void} ask */
export function welcome(database, ask) {
  const samples = h("div", { class: "samples" });
  /** @param {string} question */
  const sample = (question) =>
    h("button", { type: "button", onclick: () => ask(question) }, question);
  // Asking works without samples, and reports whatever kept them away.
  sampleQuestions(database)
    .catch(() => [])
    .then((questions) => fill(samples, questions.map(sample)));
  return h(
    "div",
    { class: "welcome" },
    h("h1", {}, t("chat.welcome", { database })),
    h("p", {}, t("chat.promise")),
    samples,
    savedOffers(database),
  );
}
