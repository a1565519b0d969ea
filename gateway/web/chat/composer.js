// The box in which a question is written, with its database and mode.
import { attempt, segmented } from "../core/controls.js";
import { h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { t, term } from "../core/i18n.js";
import { icon } from "../core/icons.js";
import { preferences } from "../core/preferences.js";

const MODES = ["fast", "accurate", "debug"];

/** @param {string[]} names @param {string} chosen @param {(name: string) => void} onChoice */
function databasePicker(names, chosen, onChoice) {
  const options = names.map((name) => h("option", { selected: name === chosen }, name));
  const select = h("select", { "aria-label": t("chat.database") }, options);
  select.addEventListener("change", () => onChoice(select.value));
  return h("div", { class: "picker" }, icon("database"), select);
}

function modePicker() {
  const choices = MODES.map((value) => ({
    value,
    text: term("mode", value),
    hint: term("modeHint", value),
  }));
  return segmented(t("chat.mode"), choices, preferences.get("mode") || MODES[0], (mode) =>
    preferences.set("mode", mode),
  );
}

/**
 * @param {{
 *   databases: string[], database: string, onDatabase: (name: string) => void,
 *   submit: (request: object) => Promise<void>,
 * }} options
 */
export function createComposer({ databases, database, onDatabase, submit }) {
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
    databasePicker(databases, database, onDatabase),
    modePicker(),
    send,
  );
  const form = h("form", { class: "card" }, input, controls);

  /** A refused question stays in the box. @param {string} question */
  async function ask(question) {
    if (!question || send.disabled) return;
    await attempt(send, errors, async () => {
      await submit({ question, mode: preferences.get("mode") || MODES[0] });
      if (input.value.trim() !== question) return;
      input.value = "";
      drafts.forget("question");
    });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(input.value.trim());
  });
  input.addEventListener("input", () => drafts.set("question", input.value));
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  return {
    element: h("div", { class: "composer" }, errors, form),
    ask,
    setPrompt: (/** @type {string} */ text) => (input.placeholder = text),
  };
}
