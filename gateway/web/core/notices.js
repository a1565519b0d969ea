// Errors and warnings: a title in the user's language, over the server's own words.
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { elapsed } from "./format.js";
import { t, term } from "./i18n.js";
import { icon } from "./icons.js";

/** @import { Notice } from "./types.js" */

/** @param {"error" | "warning" | "info"} tone @param {Notice} content */
export function notice(tone, { kind, message, cause, retry_after_s: waitS }) {
  const isDoubt = kind === "doubt";
  const title = isDoubt
    ? t("doubt.title", { cause: term("cause", cause ?? "other") })
    : term("kind", kind);
  const time = elapsed(1000 * Math.ceil(waitS ?? 0));
  const advice = kind === "rate_limited" && Boolean(waitS) && h("p", {}, t("wait.after", { time }));
  return h(
    "div",
    {
      class: `notice ${tone}`,
      role: tone === "error" || isDoubt ? "alert" : "note",
      "data-kind": kind,
    },
    icon(tone === "info" ? "chat" : "alert"),
    h("div", {}, h("strong", {}, title), h("p", {}, message), advice),
  );
}

/** @param {unknown} error */
export function errorNotice(error) {
  if (!(error instanceof ApiError)) {
    return notice("error", { kind: "unexpected", message: String(error) });
  }
  const { kind, message, retry_after_s } = error;
  return notice("error", { kind, message, retry_after_s });
}
