// Errors and warnings: a title in the user's language, over the server's own words.
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { elapsed } from "./format.js";
import { t, term } from "./i18n.js";
import { icon } from "./icons.js";

/** @import { Notice } from "./types.js" */

/** @param {Notice} content */
export const titleOf = ({ kind, cause }) =>
  kind === "doubt"
    ? t("doubt.title", { cause: term("cause", cause ?? "other") })
    : term("kind", kind);

/** @param {"error" | "warning" | "info"} tone @param {Notice} content @param {string} [advice] */
export function notice(tone, content, advice) {
  const { kind, message } = content;
  return h(
    "div",
    {
      class: `notice ${tone}`,
      role: tone === "error" || kind === "doubt" ? "alert" : "note",
      "data-kind": kind,
    },
    icon(tone === "info" ? "chat" : "alert"),
    h(
      "div",
      {},
      h("strong", {}, titleOf(content)),
      h("p", {}, message),
      advice && h("p", {}, advice),
    ),
  );
}

/** @param {unknown} error */
export function errorNotice(error) {
  if (!(error instanceof ApiError)) {
    return notice("error", { kind: "unexpected", message: String(error) });
  }
  const { kind, message, retry_after_s: waitS } = error;
  const time = kind === "rate_limited" && waitS && elapsed(1000 * Math.ceil(waitS));
  return notice("error", { kind, message }, time ? t("wait.after", { time }) : "");
}
