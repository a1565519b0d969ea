// Adding a schedule. The usual rhythms are chosen in words, and the rest written in cron.
import { api } from "../core/api.js";
import { draftForm, field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { randomKey } from "../core/runs.js";
import { t, term } from "../locales/saved.js";
import { givenValues, valueFields } from "./values.js";

/** @import { Saved, Schedule } from "./types.js" */

/** The last three fields of each. @type {Record<string, string>} */
const RHYTHMS = { daily: "* * *", weekdays: "* * 1-5", weekly: "* * 1", monthly: "1 * *" };

/** In words where the form could have made it. @param {Schedule} schedule */
export function rhythmText({ cron, timezone }) {
  const [, minute, hour, days] = /^(\d+) (\d+) (.*)$/.exec(cron) ?? [];
  const rhythm = Object.keys(RHYTHMS).find((name) => RHYTHMS[name] === days);
  const words = rhythm && `${term("rhythm", rhythm)}, ${hour}:${minute.padStart(2, "0")}`;
  return `${words ?? cron} (${timezone})`;
}

/** @param {FormData} values */
function cronOf(values) {
  const days = RHYTHMS[String(values.get("rhythm"))];
  const [hour, minute] = String(values.get("time")).split(":").map(Number);
  return days ? `${minute} ${hour} ${days}` : values.get("cron");
}

/** @param {string} name @param {string[]} values */
const choice = (name, values) =>
  h("select", { name }, ...values.map((value) => h("option", { value }, term(name, value))));

function timeFields() {
  const rhythm = choice("rhythm", [...Object.keys(RHYTHMS), "other"]);
  const time = h("input", { name: "time", type: "time", value: "09:00", required: true });
  const timeField = field(t("schedule.time"), time);
  const cron = h("input", { name: "cron", placeholder: "*/15 8-18 * * mon-fri" });
  const cronField = field(t("schedule.cron"), cron, t("schedule.cronHint"));
  function showOne() {
    timeField.hidden = rhythm.value === "other";
    cronField.hidden = !timeField.hidden;
  }
  rhythm.addEventListener("input", showOne);
  showOne();
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const zone = h("input", { name: "timezone", value: timeZone, required: true });
  const zoneField = field(t("schedule.zone"), zone);
  return [field(t("schedule.rhythm"), rhythm), timeField, cronField, zoneField];
}

/** @param {string} name Of the question. */
export const scheduleDraft = (name) => `schedule/${name}`;

/** @param {Saved} question @param {() => void} onCancel */
export function scheduleForm({ name, params }, onCancel) {
  // So that sending the form again after a lost reply adds no second schedule.
  const nonce = randomKey();
  /** @param {FormData} values */
  async function onSubmit(values) {
    const webhook = String(values.get("webhook")).trim();
    const schedule = {
      saved: name,
      cron: cronOf(values),
      timezone: values.get("timezone"),
      params: givenValues(params, values),
      when: values.get("when"),
      emails: String(values.get("emails")).match(/[^\s,;]+/g) ?? [],
      webhooks: webhook ? [webhook] : [],
    };
    const key = nonce + JSON.stringify(schedule);
    await api.post("/schedules", { ...schedule, idempotency_key: key }, { isHarmless: true });
    location.assign("#/schedules");
  }
  return draftForm(
    { draft: scheduleDraft(name), submit: t("schedule.add"), onSubmit, onCancel },
    timeFields(),
    valueFields(params),
    field(t("schedule.emails"), h("input", { name: "emails" }), t("schedule.emailsHint")),
    field(t("schedule.webhook"), h("input", { name: "webhook", type: "url", "data-secret": true })),
    field(t("schedule.when"), choice("when", ["always", "rows", "change"])),
  );
}
