// Errors and warnings: a title in the user's language, over the server's own words.
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { t, term } from "./i18n.js";
import { icon } from "./icons.js";

/** @import { Notice } from "./types.js" */

/** @param {"error" | "warning" | "info"} tone @param {Notice} content */
export function notice(tone, { kind, message, cause }) {
  const isDoubt = kind === "doubt";
  const title = isDoubt
    ? t("doubt.title", { cause: term("cause", cause ?? "other") })
    : term("kind", kind);
  return h(
    "div",
    {
      class: `notice ${tone}`,
      role: tone === "error" || isDoubt ? "alert" : "note",
      "data-kind": kind,
    },
    icon(tone === "info" ? "chat" : "alert"),
    h("div", {}, h("strong", {}, title), h("p", {}, message)),
  );
}

/** @param {unknown} error */
export function errorNotice(error) {
  const { kind, message } =
    error instanceof ApiError ? error : { kind: "unexpected", message: String(error) };
  return notice("error", { kind, message });
}
