// The schedules, and the history of what was delivered.
import { api, path } from "../core/api.js";
import { actionButton, disclosure, plainTable } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { dateTime } from "../core/format.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { live, loaded } from "../core/waiting.js";
import { t, term } from "../locales/saved.js";
import { page } from "../pages/parts.js";
import { rhythmText } from "./schedule-form.js";
import { valueTags } from "./values.js";

/** @import { Options } from "../core/api.js" */
/** @import { Identity, Page, Section } from "../core/types.js" */
/** @import { Delivery, Schedule } from "./types.js" */

/** @param {Schedule} schedule @param {Identity} me @param {HTMLElement} errors */
function buttons({ id, state, user, saved }, me, errors) {
  /** @param {"run" | "pause" | "resume"} action */
  const button = (action) =>
    actionButton([t(`schedule.${action}`)], errors, () =>
      api.post(path`/schedules/${id}/${action}`),
    );
  async function remove() {
    if (await confirmed(t("schedule.confirmRemove", { name: saved }), t("saved.remove")))
      await api.delete(path`/schedules/${id}`);
  }
  const isOwn = user === me.user;
  return h(
    "div",
    { class: "row" },
    isOwn && button("run"),
    state === "active" ? button("pause") : isOwn && button("resume"),
    actionButton([icon("trash"), t("saved.remove")], errors, remove),
  );
}

/** @param {Schedule} schedule */
function times({ next_at: next, last_run: run, last_run_at: last, last_state: state }) {
  const outcome = term("outcome", state ?? "running");
  const words = last && t("schedule.last", { time: dateTime(last), outcome });
  return h(
    "div",
    { class: "row" },
    next && h("small", {}, t("schedule.next", { time: dateTime(next) })),
    run && h("a", { class: "link", href: path`#/chat/${run}` }, words),
  );
}

/** @param {Schedule} schedule @param {Identity} me */
function scheduleCard(schedule, me) {
  const { saved, state, reason, user, when } = schedule;
  const errors = h("div");
  const to = [...schedule.emails, ...schedule.webhooks].join(", ");
  return h(
    "section",
    { class: "card schedule", "aria-label": saved },
    h(
      "div",
      { class: "row" },
      h("a", { class: "link", href: path`#/saved/${saved}` }, h("strong", {}, saved)),
      h("span", { class: "tag" }, term("schedule", state)),
      user !== me.user && h("small", {}, user),
    ),
    h("p", {}, rhythmText(schedule)),
    h("small", {}, to ? `${to} · ${term("when", when)}` : t("schedule.nowhere")),
    valueTags(schedule.params),
    reason && notice(state === "stopped" ? "error" : "warning", reason),
    times(schedule),
    buttons(schedule, me, errors),
    errors,
  );
}

/** @param {Delivery} delivery */
function deliveryRow({ id, state, to, run, saved, attempts, created_at: time, error, waiting }) {
  const errors = h("div");
  const retry = () => api.post(path`/deliveries/${id}/retry`);
  const problem = state !== "delivered" && (waiting ?? error?.message);
  return [
    h("a", { class: "link", href: path`#/chat/${run}` }, dateTime(time)),
    saved,
    to,
    String(attempts),
    h(
      "div",
      { class: "stack" },
      h("span", { class: state === "dead" && "doubt" }, term("delivery", state)),
      problem && h("small", {}, problem),
      state === "dead" && actionButton([t("delivery.retry")], errors, retry),
      errors,
    ),
  ];
}

/** @param {Delivery[]} deliveries */
function history(deliveries) {
  const columns = ["time", "question", "to", "attempts", "state"];
  const headings = columns.map((name) => term("column", name));
  const table = plainTable(t("delivery.title"), headings, deliveries.map(deliveryRow));
  return [h("h2", {}, t("delivery.title")), h("div", { class: "card records deliveries" }, table)];
}

/** Older dead letters must not be pushed out of view. @param {Options} options */
async function readAll(options) {
  const urls = ["/schedules", "/deliveries", "/deliveries?state=dead"];
  const [listed, recent, dead] = await Promise.all(urls.map((url) => api.get(url, options)));
  /** @type {Delivery[]} */
  const both = [...recent.deliveries, ...dead.deliveries];
  /** @type {Schedule[]} */
  const schedules = listed.schedules;
  return {
    schedules: schedules.sort((a, b) => a.saved.localeCompare(b.saved)),
    hasMore: Boolean(listed.next),
    deliveries: [...new Map(both.map((each) => [each.id, each])).values()],
  };
}

function secretView() {
  const errors = h("div");
  /** @type {ReturnType<typeof loaded>} */
  const view = loaded(async () => [
    h("small", {}, t("secret.hint")),
    h("code", {}, (await api.get("/webhook/secret")).secret),
    h("div", { class: "row" }, actionButton([t("secret.renew")], errors, renew)),
    errors,
  ]);
  async function renew() {
    if (!(await confirmed(t("secret.confirm"), t("secret.renew")))) return;
    await api.post("/webhook/secret");
    await view.reload();
  }
  return view.element;
}

/** @type {Page} */
async function schedulesPage({ me, signal }) {
  /** @param {Awaited<ReturnType<typeof readAll>>} all */
  const draw = ({ schedules, hasMore, deliveries }) => [
    schedules.length === 0 && h("p", { class: "card quiet" }, icon("clock"), t("schedule.none")),
    ...schedules.map((schedule) => scheduleCard(schedule, me)),
    hasMore && h("small", {}, t("schedule.more")),
    ...(deliveries.length > 0 ? history(deliveries) : []),
  ];
  return page(
    { title: t("schedule.title"), lead: t("schedule.lead") },
    live(readAll, draw, signal),
    disclosure("card saved-query", [t("secret.title")], secretView),
  );
}

/** @type {Section} */
export const schedulesSection = {
  name: "schedules",
  page: schedulesPage,
  group: "main",
  link: { icon: "clock", title: () => t("schedule.title") },
};
