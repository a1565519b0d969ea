// Tokens and money by user and by model; for admins also the caps and the prices.
import { api, path } from "../core/api.js";
import { actionButton, draftForm, field, plainTable } from "../core/controls.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { language } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { t } from "../locales/cost.js";
import { page, showPageAgain, statistic } from "./parts.js";

/** @import { Child } from "../core/dom.js" */
/** @import { Identity, Page, Section } from "../core/types.js" */
/**
 * @typedef {{
 *   calls: number, input_tokens: number, output_tokens: number, tokens: number,
 *   cost: number | null, unpriced_tokens: number,
 * }} Sum
 */
/** @typedef {{ tokens: number | null, cost: number | null }} Cap */
/**
 * @typedef {Sum & {
 *   month: string, currency: string, reserved_tokens: number,
 *   users: (Sum & { user: string, cap: Cap })[], models: (Sum & { model: string })[],
 * }} Report
 */

const MONTHS_KEPT = 13;

/** A call costs fractions of a cent. @param {number} amount @param {string} currency */
function money(amount, currency) {
  const places = amount < 0.001 ? 6 : amount < 10 ? 4 : 2;
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: places };
  return `${number(amount, digits)} ${currency}`;
}

/** @param {Sum} sum @param {string} currency */
function costText({ cost, unpriced_tokens: unpriced }, currency) {
  if (cost === null) return t("cost.noPrice");
  return unpriced > 0 ? t("cost.over", { cost: money(cost, currency) }) : money(cost, currency);
}

/** @param {Cap} cap @param {string} currency */
const capText = ({ tokens, cost }, currency) =>
  [tokens !== null && `${t("cost.tokens")}: ${number(tokens)}`, cost !== null && money(cost, currency)]
    .filter(Boolean)
    .join(" · ");

/** @param {string} title @param {string[]} headings @param {Child[][]} rows */
const tableCard = (title, headings, rows) =>
  rows.length > 0 && h("div", { class: "card records" }, plainTable(title, headings, rows));

/** @param {string} title @param {...Child} content */
const part = (title, ...content) =>
  h("section", { class: "stack" }, h("h2", {}, title), ...content);

/** @param {Report} report */
function headline(report) {
  const { reserved_tokens: reserved, unpriced_tokens: unpriced } = report;
  const waiting = reserved > 0 && h("small", {}, t("cost.reserved", { tokens: reserved }));
  const lacking = unpriced > 0 && h("small", {}, t("cost.unpriced", { tokens: unpriced }));
  return h(
    "div",
    { class: "statistics" },
    statistic(t("cost.title"), costText(report, report.currency), lacking),
    statistic(t("cost.tokens"), number(report.tokens), waiting),
    statistic(t("cost.calls"), number(report.calls)),
  );
}

/** @param {Report} report */
function byUser({ users, currency }) {
  const headings = [t("cost.user"), t("cost.calls"), t("cost.tokens"), t("cost.title")];
  const rows = [...users]
    .sort((one, other) => other.tokens - one.tokens)
    .map((sum) => [
      sum.user,
      number(sum.calls),
      number(sum.tokens),
      costText(sum, currency),
      capText(sum.cap, currency),
    ]);
  const title = t("cost.byUser");
  return rows.length > 0 && part(title, tableCard(title, [...headings, t("caps.one")], rows));
}

/** @param {Report} report */
function byModel({ models, currency }) {
  const headings = [t("cost.model"), t("cost.calls"), t("cost.input"), t("cost.output")];
  const rows = models.map((sum) => [
    sum.model,
    number(sum.calls),
    number(sum.input_tokens),
    number(sum.output_tokens),
    costText(sum, currency),
  ]);
  const title = t("cost.byModel");
  return rows.length > 0 && part(title, tableCard(title, [...headings, t("cost.title")], rows));
}

/** @param {string} url @param {HTMLElement} errors */
const removeButton = (url, errors) =>
  actionButton([t("cost.remove")], errors, () => api.delete(url).then(showPageAgain));

/** @param {string} name @param {object} [more] */
const amountInput = (name, more) =>
  h("input", { name, type: "number", min: 0, step: "any", ...more });

/** Sends the form's amounts to the thing that it names. @param {string} list @param {FormData} values */
async function putAmounts(list, values) {
  const amounts = [...values].filter(([name, value]) => name !== "name" && value !== "");
  const body = Object.fromEntries(amounts.map(([name, value]) => [name, Number(value)]));
  await api.put(path`/${list}/${String(values.get("name")).trim()}`, body);
  // After the form has dropped its draft.
  setTimeout(showPageAgain);
}

/** @param {string} currency */
async function capsPart(currency) {
  /** @type {{ caps: (Cap & { user: string })[] }} */
  const { caps } = await api.get("/caps");
  const errors = h("div");
  const rows = caps.map((cap) => [
    cap.user === "*" ? t("caps.everyone") : cap.user,
    capText(cap, currency),
    removeButton(path`/caps/${cap.user}`, errors),
  ]);
  const form = draftForm(
    { draft: "cap", submit: t("caps.save"), onSubmit: (values) => putAmounts("caps", values) },
    h(
      "div",
      { class: "field-grid top" },
      field(t("cost.user"), h("input", { name: "name", required: true }), t("caps.hint")),
      field(t("cost.tokens"), amountInput("tokens", { step: 1 })),
      field(`${t("cost.title")} (${currency})`, amountInput("cost")),
    ),
  );
  const headings = [t("cost.user"), t("caps.one"), t("cost.remove")];
  return part(t("caps.title"), tableCard(t("caps.title"), headings, rows), errors, form);
}

const priceForm = () =>
  draftForm(
    { draft: "price", submit: t("prices.save"), onSubmit: (given) => putAmounts("prices", given) },
    h(
      "div",
      { class: "field-grid top" },
      field(t("cost.model"), h("input", { name: "name", required: true }), t("prices.hint")),
      field(t("prices.input"), amountInput("input", { required: true })),
      field(t("prices.output"), amountInput("output", { required: true })),
    ),
  );

/** @param {Identity} me @param {string} currency */
async function pricesPart({ owner }, currency) {
  /** @type {{ prices: { model: string, input: number, output: number }[] }} */
  const { prices } = await api.get("/prices");
  const errors = h("div");
  const rows = prices.map(({ model, input, output }) => [
    model,
    money(input, currency),
    money(output, currency),
    ...(owner ? [removeButton(path`/prices/${model}`, errors)] : []),
  ]);
  const headings = [t("cost.model"), t("prices.input"), t("prices.output")];
  if (owner) headings.push(t("cost.remove"));
  const table = tableCard(t("prices.title"), headings, rows) || h("p", {}, t("prices.none"));
  return part(t("prices.title"), table, errors, owner && priceForm());
}

/** @param {string} chosen */
function monthPicker(chosen) {
  const now = new Date();
  const options = Array.from({ length: MONTHS_KEPT }, (_, back) => {
    const first = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - back));
    const value = first.toISOString().slice(0, 7);
    const name = first.toLocaleString(language(), {
      month: "long",
      year: "numeric",
      timeZone: "UTC",
    });
    return h("option", { value, selected: value === chosen }, name);
  });
  const select = h("select", { "aria-label": t("cost.month") }, options);
  select.addEventListener("change", () => (location.hash = `#/cost/${select.value}`));
  return h("div", { class: "picker" }, icon("clock"), select);
}

/** @type {Page} */
async function costPage({ me, argument }) {
  /** @type {Report} */
  const report = await api.get(path`/cost?month=${argument}`);
  const { currency } = report;
  const controls = me.admin ? await Promise.all([capsPart(currency), pricesPart(me, currency)]) : [];
  return page(
    { title: t("cost.title"), lead: t("cost.lead"), action: monthPicker(report.month) },
    headline(report),
    byUser(report),
    byModel(report),
    controls,
  );
}

/** @type {Section} */
export const costSection = {
  name: "cost",
  page: costPage,
  group: "activity",
  link: { icon: "gauge", title: () => t("cost.title") },
};
