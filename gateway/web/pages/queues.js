// What waits and what runs, kept up to date.
import { api } from "../core/api.js";
import { plainTable } from "../core/controls.js";
import { h } from "../core/dom.js";
import { duration, number } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { live } from "../core/waiting.js";
import { page, statistic } from "./parts.js";

/** @import { Page, Section } from "../core/types.js" */
/**
 * @typedef {{
 *   depth: number, running: number, oldest_s: number, waiting?: { reason: string, count: number }[],
 * }} Queue
 */
/** @typedef {{ role: string, host: string, pid: number, slots: number, running: number }} Worker */
/** @typedef {{ queues: Record<string, Queue>, workers?: Worker[] }} Status */

/** @param {[string, Queue]} entry */
function queueCard([role, { depth, running, oldest_s: oldest, waiting = [] }]) {
  return statistic(
    term("role", role),
    t("queues.waiting", { count: depth }),
    h("small", {}, t("queues.running", { count: running })),
    depth > 0 && h("small", {}, t("queues.oldest", { time: duration(oldest * 1000) })),
    ...waiting.map(({ reason, count }) =>
      h("small", { class: "doubt" }, `${term("reason", reason)} (${number(count)})`),
    ),
  );
}

/** @param {Worker[]} workers */
function workerTable(workers) {
  const headings = [t("queues.role"), t("queues.host"), "PID", t("queues.slots")];
  const rows = workers.map(({ role, host, pid, slots, running }) => [
    term("role", role),
    host,
    String(pid),
    `${number(running)} / ${number(slots)}`,
  ]);
  const table = plainTable(t("queues.workers"), headings, rows);
  return [h("h2", {}, t("queues.workers")), h("div", { class: "card" }, table)];
}

/** @param {Status} status */
const statusView = ({ queues, workers }) => [
  h("div", { class: "statistics" }, Object.entries(queues).map(queueCard)),
  ...(workers ? workerTable(workers) : []),
];

/** @type {Page} */
async function queuesPage({ signal }) {
  const figures = live((options) => api.get("/status", options), statusView, signal);
  return page({ title: t("nav.queues"), lead: t("queues.lead") }, figures);
}

/** @type {Section} */
export const queuesSection = {
  name: "queues",
  page: queuesPage,
  group: "activity",
  link: { icon: "queue", title: () => t("nav.queues") },
};
