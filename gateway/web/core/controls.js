// Controls that several pages use.
import { fill, h } from "./dom.js";
import { keepDraft } from "./drafts.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { errorNotice } from "./notices.js";
import { waitLine } from "./waiting.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** A quicker action shows no more than its busy button. */
const SLOW_ACTION_MS = 1000;

let groupCount = 0;

/**
 * Radio buttons in one strip, so the arrow keys move through them.
 * @param {string} label
 * @param {{ value: string, text: string, icon?: IconName, hint?: string }[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} onChoice
 */
export function segmented(label, choices, chosen, onChoice) {
  const name = `choice-${++groupCount}`;
  const options = choices.map(({ value, text, icon: picture, hint }) =>
    h(
      "label",
      { title: hint },
      h("input", {
        type: "radio",
        name,
        value,
        checked: value === chosen,
        onchange: () => onChoice(value),
      }),
      picture && icon(picture),
      h("span", {}, text),
    ),
  );
  return h("div", { class: "segmented", role: "radiogroup", "aria-label": label }, options);
}

/** @param {IconName} name @param {string} label @param {() => unknown} onclick */
export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "icon-button", title: label, "aria-label": label };
  return h("button", { ...attributes, onclick }, icon(name));
}

/**
 * Does `work` while `button` is disabled, and shows a long wait or a failure in `errors`.
 * @param {HTMLButtonElement} button
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} work
 */
export async function attempt(button, errors, work) {
  button.disabled = true;
  fill(errors);
  const wait = waitLine(t("wait.working"));
  const slow = setTimeout(() => errors.append(wait), SLOW_ACTION_MS);
  try {
    await work();
  } catch (error) {
    fill(errors, errorNotice(error));
  } finally {
    clearTimeout(slow);
    wait.remove();
    button.disabled = false;
  }
}

/**
 * @param {Child[]} label
 * @param {HTMLElement} errors
 * @param {() => Promise<unknown>} work
 */
export function actionButton(label, errors, work) {
  const button = h("button", { type: "button", class: "button" }, label);
  button.addEventListener("click", () => attempt(button, errors, work));
  return button;
}

/**
 * A section whose content is built when it is first opened.
 * @param {string} className
 * @param {Child[]} summary
 * @param {() => Child | Child[]} content
 */
export function disclosure(className, summary, content) {
  const body = h("div", { class: "disclosed" });
  const head = h("summary", {}, icon("chevron"), summary);
  const details = h("details", { class: className }, head, body);
  details.addEventListener("toggle", () => fill(body, content()), { once: true });
  return details;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export const field = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/**
 * A form that keeps what is typed in its named controls under the name `draft`, until `onSubmit`
 * has succeeded or the user cancels. An `onSubmit` that gives false leaves the form as it is.
 * @param {{
 *   draft: string, submit: string, onSubmit: (values: FormData) => Promise<unknown>,
 *   onCancel?: () => void, class?: string,
 * }} options
 * @param {...(Child | Child[])} fields
 */
export function draftForm({ draft, submit, onSubmit, onCancel, class: look }, ...fields) {
  const errors = h("div");
  const send = h("button", { class: "button primary" }, submit);
  const cancel = onCancel && h("button", { type: "button", class: "button" }, t("form.cancel"));
  const buttons = h("div", { class: "row" }, send, cancel);
  const form = h("form", { class: look ?? "card form" }, ...fields, errors, buttons);
  keepDraft(form, draft);
  cancel?.addEventListener("click", () => {
    form.reset();
    onCancel?.();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(send, errors, async () => {
      if ((await onSubmit(new FormData(form))) !== false) form.reset();
    });
  });
  return form;
}

/** @param {string} label @param {Child[]} headings @param {Child[][]} rows */
export function plainTable(label, headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  /** @param {Child} content @param {number} index */
  const cell = (content, index) => h("td", { "data-label": head[index]?.textContent }, content);
  const body = rows.map((cells) => h("tr", {}, ...cells.map(cell)));
  return scroller(label, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)));
}

/** A box that the keyboard can scroll too. @param {string} label @param {HTMLElement} content */
export const scroller = (label, content) =>
  h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, content);
