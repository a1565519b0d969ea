// The other databases that a conversation may read, beside its own.
import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { t } from "../locales/others.js";

const OTHERS_MAX = 3;

/**
 * `onDrop` hears that one was taken away.
 * @param {string[]} databases All that there are.
 * @param {() => void} onDrop
 */
export function othersPicker(databases, onDrop) {
  const element = h("section", { class: "tags others", "aria-label": t("others.title") });
  let own = "";
  /** @type {string[]} */
  let chosen = [];

  /** @param {string[]} names */
  function change(names) {
    show(own, names);
    /** @type {HTMLElement | null} */ (element.querySelector("select, button"))?.focus();
  }

  /** @param {string} name */
  function tag(name) {
    const onclick = () => {
      change(chosen.filter((each) => each !== name));
      onDrop();
    };
    const label = t("others.drop", { name });
    const drop = h("button", { type: "button", "aria-label": label, onclick }, icon("close"));
    return h("span", { class: "tag" }, name, drop);
  }

  /** @param {string[]} names */
  function adder(names) {
    const select = h(
      "select",
      { "aria-label": t("others.add") },
      h("option", { value: "" }, t("others.add")),
      names.map((name) => h("option", {}, name)),
    );
    select.addEventListener("change", () => change([...chosen, select.value]));
    return h("div", { class: "picker" }, icon("plus"), select);
  }

  /** @param {string} database @param {string[]} names */
  function show(database, names) {
    own = database;
    chosen = names.filter((name) => name !== own);
    const left = databases.filter((name) => name !== own && !chosen.includes(name));
    element.hidden = databases.length < 2;
    fill(element, chosen.map(tag), left.length > 0 && chosen.length < OTHERS_MAX && adder(left));
  }

  return { element, show, chosen: () => chosen };
}
