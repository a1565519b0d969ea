// The latest report that `askq eval` stored.
import { api, isKind } from "../core/api.js";
import { h } from "../core/dom.js";
import { t } from "../core/i18n.js";
import { emptyState, page } from "./parts.js";

/** @import { Page } from "../core/types.js" */

/** @type {Page} */
export async function evaluationPage() {
  try {
    const report = await api.get("/eval/latest");
    return page(
      { title: t("nav.evaluation") },
      h("pre", { class: "code" }, JSON.stringify(report, null, 2)),
    );
  } catch (error) {
    if (!isKind(error, "not_found")) throw error;
    return emptyState("target", t("evaluation.none"), t("evaluation.how"));
  }
}
