// Saved questions where people ask: a button under an answer, and links on the start page.
import { editedPlan, isEdited, planOrQuery } from "../answer/edits.js";
import { queryToStore } from "../answer/verify.js";
import { api, path } from "../core/api.js";
import { draftForm } from "../core/controls.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { icon } from "../core/icons.js";
import { t } from "../locales/saved.js";
import { naming, namingFields, tick } from "./editor.js";
import { valueTags } from "./values.js";

/** @import { Action } from "../answer/actions.js" */
/** @import { Saved } from "./types.js" */

const OFFERED_MAX = 6;

/** @type {Action} */
export function saveButton(run, { thread, card, openPanel, closePanel, restorePanel }) {
  const { plan } = run;
  if (!thread || !plan || run.state !== "success" || !run.answer || run.saved) return null;
  /** @param {FormData} values */
  const onSubmit = async (values) => {
    const edit = isEdited(run) && planOrQuery(editedPlan(run, plan));
    const { name } = await api.post("/saved", { ...naming(values), ...edit, from_run: run.id });
    const link = h("a", { class: "link", href: path`#/saved/${name}` }, t("keep.done", { name }));
    openPanel(h("p", { class: "saved" }, icon("star"), link));
  };
  const options = { draft: `keep/${run.id}`, class: "form panel", onSubmit, onCancel: closePanel };
  const open = () =>
    openPanel(
      draftForm(
        { ...options, submit: t("editor.save") },
        namingFields("", thread.question),
        queryToStore(run, plan, card),
        tick("shared", t("editor.shared")),
      ),
    );
  if (drafts.hasForm(options.draft)) restorePanel(open);
  const attributes = { type: "button", class: "button", onclick: open };
  return h("button", attributes, icon("star"), t("keep.button"));
}

/** What "last month" came to. @type {Action} */
export const valuesMark = (run) => valueTags(run.params);

/** @param {Saved} question */
const offer = ({ name, description }) =>
  h("a", { href: path`#/saved/${name}` }, icon("star"), description ?? name);

/** Asking works without them, so a failure shows nothing. @param {string} database */
export function savedOffers(database) {
  const offers = h("nav", { class: "samples offers", "aria-label": t("saved.title") });
  /** @param {{ saved: Saved[] }} listing */
  function show({ saved }) {
    const working = saved.filter(({ broken }) => !broken);
    fill(offers, working.slice(0, OFFERED_MAX).map(offer));
  }
  api.get(path`/saved?db=${database}`).then(show, () => {});
  return offers;
}
