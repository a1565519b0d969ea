// The box in which a question is written, with its database and mode.
import { attempt, segmented } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { preferences } from "../core/preferences.js";
import { waitLine } from "../core/waiting.js";
import { databasePicker } from "../pages/parts.js";

const MODES = ["fast", "accurate", "debug"];

export const chosenMode = () => preferences.get("mode") || MODES[0];

/** For the next composer. @param {string} question */
export const draftQuestion = (question) => drafts.set("question", question);

function modePicker() {
  const choices = MODES.map((value) => ({
    value,
    text: term("mode", value),
    hint: term("modeHint", value),
  }));
  return segmented(t("chat.mode"), choices, chosenMode(), (mode) => preferences.set("mode", mode));
}

/**
 * `whenReady` gives a promise while an earlier question has no answer.
 * @param {{
 *   databases: string[], database: string, onDatabase: (name: string) => void,
 *   whenReady: () => Promise<void> | undefined, submit: (request: object) => Promise<unknown>,
 *   others: HTMLElement, signal: AbortSignal,
 * }} options
 */
export function createComposer(options) {
  const { databases, database, others, onDatabase, whenReady, submit, signal } = options;
  const errors = h("div");
  const input = h(
    "textarea",
    { rows: 1, "aria-label": t("chat.question"), "data-focus": true },
    drafts.get("question"),
  );
  const send = h("button", { class: "send", "aria-label": t("chat.send") }, icon("send"));
  const controls = h(
    "div",
    {},
    databasePicker(databases, database, (name) => {
      stopWaiting();
      onDatabase(name);
    }),
    modePicker(),
    send,
  );
  const form = h("form", { class: "card" }, input, controls, others);

  let stopWaiting = () => {};

  /** A follow-up is told of the answer before it, so it waits for that. False if it was called off. @param {Promise<void>} ready */
  async function awaitTurn(ready) {
    const calledOff = new Promise((resolve) => (stopWaiting = () => resolve(false)));
    const cancel = h(
      "button",
      { type: "button", class: "button", onclick: stopWaiting },
      t("chat.hold"),
    );
    fill(errors, h("div", { class: "card queued" }, waitLine(t("chat.queued")), cancel));
    send.disabled = input.readOnly = true;
    const isDue = await Promise.race([ready.then(() => true), calledOff]);
    send.disabled = input.readOnly = false;
    fill(errors);
    return isDue && !signal.aborted;
  }

  /** @param {string} question */
  function write(question) {
    input.value = question;
    draftQuestion(question);
    input.focus();
  }

  /** A refused question stays in the box. @param {string} question */
  async function ask(question) {
    if (!question || send.disabled) return;
    const ready = whenReady();
    if (ready && !(await awaitTurn(ready))) return;
    await attempt(send, errors, async () => {
      await submit({ question, mode: chosenMode() });
      if (input.value.trim() !== question) return;
      input.value = "";
      drafts.forget("question");
    });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(input.value.trim());
  });
  input.addEventListener("input", () => draftQuestion(input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return {
    element: h("div", { class: "composer" }, errors, form),
    ask,
    write,
    setPrompt: (/** @type {string} */ text) => (input.placeholder = text),
  };
}
