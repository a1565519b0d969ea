// What the tenant has used of each limit, and what is left.
import { api } from "../core/api.js";
import { h } from "../core/dom.js";
import { dateTime, number } from "../core/format.js";
import { t, term } from "../core/i18n.js";
import { meter, page, statistic } from "./parts.js";

/** @import { Page, Section } from "../core/types.js" */
/** @typedef {{ used: number, limit: number | null, left: number }} Allowance */

/** @param {[string, Allowance]} entry */
function allowanceCard([name, { used, limit, left }]) {
  const label = term("limit", name);
  if (limit === null) return statistic(label, number(used), h("small", {}, t("usage.unlimited")));
  const remainder = h("small", { class: left === 0 && "doubt" }, t("usage.left", { left, limit }));
  return statistic(label, number(used), meter(label, limit > 0 ? used / limit : 1), remainder);
}

/** @type {Page} */
async function usagePage() {
  /** @type {{ plan?: string, resets_at: string, limits: Record<string, Allowance> }} */
  const { plan, resets_at: resetsAt, limits } = await api.get("/usage");
  return page(
    {
      title: t("nav.usage"),
      lead: t("usage.resets", { time: dateTime(resetsAt) }),
      action: plan && h("span", { class: "tag" }, t("usage.plan", { plan })),
    },
    h("div", { class: "statistics" }, Object.entries(limits).map(allowanceCard)),
  );
}

/** @type {Section} */
export const usageSection = {
  name: "usage",
  page: usagePage,
  group: "activity",
  link: { icon: "gauge", title: () => t("nav.usage") },
};
