// The notes of one kind, each ready to change or remove.
import { api, path } from "../core/api.js";
import { attempt, iconButton } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { drafts } from "../core/drafts.js";
import { folded } from "../core/format.js";
import { icon } from "../core/icons.js";
import { t, term } from "../locales/knowledge.js";
import { draftOf, noteForm } from "./editor.js";
import { noteView } from "./kinds.js";
import { privacyRemark } from "./saving.js";

/** @import { Database, Note } from "../core/types.js" */
/**
 * `misfits` gives the reason why a note no longer fits, by its id.
 * @typedef {{
 *   database: Database, kind: string, mayEdit: boolean, misfits: Map<string, string>,
 *   onChange: () => Promise<void>,
 * }} Shelf
 */

const NOTES_AT_A_TIME = 50;
const SEARCH_FROM_NOTES = 6;

/** @param {Shelf} shelf @param {Note} note @param {HTMLElement} errors */
function removeButton({ database, kind, onChange }, note, errors) {
  const button = iconButton("trash", t("knowledge.remove"), async () => {
    if (
      !(await confirmed(t("knowledge.confirmRemove"), t("knowledge.remove"), noteView(kind, note)))
    )
      return;
    await attempt(button, errors, async () => {
      await api.delete(path`/databases/${database.name}/notes/${kind}/${note.id ?? ""}`);
      await onChange();
    });
  });
  return button;
}

/** Shows the form in `place`, until `onCancel`. @param {Shelf} shelf @param {Note} note @param {HTMLElement} place @param {() => void} onCancel */
function edit({ database, kind, onChange }, note, place, onCancel) {
  const form = noteForm({ database: database.name, kind, note }, { onSaved: onChange, onCancel });
  fill(place, form);
  form.querySelector("label")?.control?.focus();
}

/** @param {Shelf} shelf @param {Note} note */
const hasDraft = ({ database, kind, mayEdit }, note) =>
  mayEdit && drafts.hasForm(draftOf(database.name, kind, note));

/** @param {Shelf} shelf @param {Note} note */
function noteRow(shelf, note) {
  const row = h("li");
  function show() {
    const errors = h("div");
    const reason = shelf.misfits.get(note.id ?? "");
    const view = noteView(shelf.kind, note);
    view.append(errors);
    if (reason) view.append(h("small", { class: "doubt" }, t("knowledge.misfit", { reason })));
    const buttons = shelf.mayEdit && [
      iconButton("edit", t("knowledge.edit"), () => edit(shelf, note, row, show)),
      note.id && removeButton(shelf, note, errors),
    ];
    fill(row, view, buttons);
  }
  if (hasDraft(shelf, note)) edit(shelf, note, row, show);
  else show();
  return row;
}

/** @param {Shelf} shelf @param {Note[]} notes */
export function noteList(shelf, notes) {
  const { kind, mayEdit, database } = shelf;
  const list = h("ul", { class: "card notes" });
  const label = t("knowledge.search");
  const search = h("input", { type: "search", placeholder: label, "aria-label": label });
  /** @param {number} count */
  function show(count) {
    const wanted = folded(search.value.trim());
    const found = notes.filter((note) =>
      folded(Object.values({ ...note, id: "" }).join(" ")).includes(wanted),
    );
    const onclick = () => show(count + NOTES_AT_A_TIME);
    const more = h(
      "button",
      { class: "more", onclick },
      t("table.more", { shown: count, total: found.length }),
    );
    fill(
      list,
      found.slice(0, count).map((note) => noteRow(shelf, note)),
      found.length === 0 &&
        h("li", {}, h("small", {}, t(wanted ? "nav.noMatch" : "knowledge.none"))),
      found.length > count && h("li", {}, more),
    );
  }
  search.addEventListener("input", () => show(NOTES_AT_A_TIME));
  show(NOTES_AT_A_TIME);

  const adding = h("div", { class: "card" });
  const add = () => edit(shelf, {}, adding, () => fill(adding));
  if (hasDraft(shelf, {})) add();
  return [
    h(
      "div",
      { class: "shelf-head" },
      h("p", {}, term("about", kind)),
      mayEdit &&
        h("button", { class: "button primary", onclick: add }, icon("plus"), t("knowledge.add")),
    ),
    kind === "examples" && privacyRemark(database),
    adding,
    notes.length >= SEARCH_FROM_NOTES && h("div", { class: "search" }, icon("search"), search),
    list,
  ];
}
