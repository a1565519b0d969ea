// The latest report that `askq eval` stored.
import { sqlView } from "../answer/code.js";
import { api, isKind } from "../core/api.js";
import { disclosure, plainTable } from "../core/controls.js";
import { h } from "../core/dom.js";
import { dateTime, percent } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { notice } from "../core/notices.js";
import { emptyState, meter, page, statistic } from "./parts.js";

/** @import { Notice, Page, Section } from "../core/types.js" */
/** @typedef {{ total: number, correct: number, accuracy: number, interval: number[] }} Score */
/** @typedef {{ sql?: string, error?: Notice }} Attempt */
/**
 * @typedef {{
 *   question: string, db: string, correct: boolean, category?: string, gold: Attempt,
 *   prediction: Attempt,
 * }} Row
 */
/**
 * @typedef {Score & {
 *   created_at: string, dataset: { name: string }, configuration?: string, models: string[],
 *   valid_rate: number, by_difficulty: (Score & { name: string })[],
 *   by_database: (Score & { name: string })[], rows: Row[], gate_failures?: string[],
 *   skipped?: { db: string, question?: string, reason: string, message: string }[],
 *   errors?: { name: string, count: number }[],
 * }} Report
 */

const NAMED_DATABASES_MAX = 3;

/** @param {Score} score */
const outOf = ({ correct, total }) => t("evaluation.outOf", { correct, total });

/** @param {Report} report */
function headline(report) {
  const [low, high] = report.interval.map((share) => percent(share, 1));
  const interval = h("small", {}, t("evaluation.interval", { low, high }));
  const { total, skipped = [] } = report;
  const part = t("evaluation.part", { total, all: total + skipped.length });
  const coverage = skipped.length > 0 && h("small", { class: "doubt" }, part);
  return h(
    "div",
    { class: "statistics" },
    statistic(t("evaluation.accuracy"), percent(report.accuracy, 1), interval, coverage),
    statistic(t("evaluation.correct"), outOf(report)),
    statistic(t("evaluation.valid"), percent(report.valid_rate, 1)),
  );
}

/** @param {string} title @param {(Score & { name: string })[]} groups */
function breakdown(title, groups) {
  const rows = groups.map((group) => [
    group.name,
    outOf(group),
    h("div", { class: "share" }, meter(group.name, group.accuracy), percent(group.accuracy)),
  ]);
  const table = plainTable(title, [title, t("evaluation.correct"), t("evaluation.accuracy")], rows);
  return groups.length > 1 && h("div", { class: "card breakdown" }, table);
}

/** @param {string} title @param {Attempt} attempt */
function queryBlock(title, { sql, error }) {
  const heading = h("header", {}, h("strong", {}, title));
  const failure = error && h("pre", { class: "code printed" }, error.message);
  return h("section", { class: "block" }, heading, sqlView(sql ?? ""), failure);
}

/** @param {Row} row */
function miss({ question, category, prediction, gold }) {
  const tag = category && h("span", { class: "tag" }, term("miss", category));
  return disclosure("card miss", [h("span", {}, question), tag], () => [
    queryBlock(t("evaluation.predicted"), prediction),
    queryBlock(t("evaluation.gold"), gold),
  ]);
}

/** Whatever makes the figures mean less than they seem to. @param {Report} report */
function cautions({ gate_failures: failures = [], skipped = [], errors = [] }) {
  const count = errors.find(({ name }) => name === "provider_error")?.count;
  const skips = t("evaluation.skipped", { count: skipped.length });
  return [
    failures.length > 0 && notice("error", { kind: "gate_failed", message: failures.join("\n") }),
    skipped.length > 0 && notice("warning", { kind: "skipped", message: skips }),
    count
      ? notice("warning", {
          kind: "provider_error",
          message: t("evaluation.unanswered", { count }),
        })
      : null,
  ];
}

/** @param {Report} report */
function skippedList({ skipped = [] }) {
  const title = t("evaluation.skippedTitle");
  const headings = [t("verify.question"), t("chat.database"), t("evaluation.why")];
  const rows = skipped.map(({ question, db, reason, message }) => [
    question,
    db,
    h("div", {}, term("skip", reason), h("br"), h("small", {}, message)),
  ]);
  const table = h("div", { class: "card" }, plainTable(title, headings, rows));
  return rows.length > 0 && h("div", { class: "stack" }, h("h2", {}, title), table);
}

/** @param {Report} report */
function databasesOf({ rows, skipped = [] }) {
  const names = [...new Set([...rows, ...skipped].map(({ db }) => db))];
  if (names.length > NAMED_DATABASES_MAX) return t("evaluation.databases", { count: names.length });
  return t("evaluation.on", { names: names.join(", ") });
}

/** @param {Report} report */
function reportView(report) {
  const about = [
    databasesOf(report),
    term("dataset", report.dataset.name),
    ...report.models,
    report.configuration,
  ];
  const lead = [...about, dateTime(report.created_at)].filter(Boolean).join(" · ");
  const misses = report.rows.filter((row) => !row.correct).map(miss);
  return page(
    { title: t("nav.evaluation"), lead },
    cautions(report),
    headline(report),
    skippedList(report),
    breakdown(t("evaluation.byDifficulty"), report.by_difficulty),
    breakdown(t("evaluation.byDatabase"), report.by_database),
    misses.length > 0 && h("div", { class: "stack" }, h("h2", {}, t("evaluation.misses")), misses),
  );
}

/** @type {Page} */
async function evaluationPage() {
  try {
    return reportView(await api.get("/eval/latest"));
  } catch (error) {
    if (!isKind(error, "not_found")) throw error;
    return emptyState("target", t("evaluation.none"), t("evaluation.how"));
  }
}

/** @type {Section} */
export const evaluationSection = {
  name: "evaluation",
  page: evaluationPage,
  group: "admin",
  link: { icon: "target", title: () => t("nav.evaluation") },
};
