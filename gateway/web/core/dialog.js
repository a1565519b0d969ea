// A question that must be answered before something is lost.
import { h } from "./dom.js";
import { t } from "./i18n.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} title
 * @param {string} action The label of the button that agrees.
 * @param {...(Child | Child[])} content
 * @returns {Promise<boolean>}
 */
export function confirmed(title, action, ...content) {
  const dialog = h("dialog", { class: "card", "aria-label": title });
  /** @param {string} answer */
  const close = (answer) => () => dialog.close(answer);
  const buttons = h(
    "div",
    { class: "row" },
    h("button", { class: "button primary", onclick: close("yes") }, action),
    h("button", { class: "button", onclick: close(""), autofocus: true }, t("form.cancel")),
  );
  const body = h("div", { class: "form" }, h("h2", {}, title), ...content, buttons);
  dialog.append(body);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
