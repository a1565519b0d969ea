// The people who have signed in through the provider.
import { api, path } from "../core/api.js";
import { actionButton, plainTable } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { h } from "../core/dom.js";
import { dateTime, number } from "../core/format.js";
import { t } from "../locales/provider.js";
import { page, showPageAgain } from "./parts.js";

/** @import { Page, Section } from "../core/types.js" */
/**
 * @typedef {{
 *   user: string, admin: boolean, withdrawn: boolean, groups: string[],
 *   attributes: Record<string, string>, sign_ins: number, last_sign_in_at: string,
 * }} Person
 */

/** @param {string} text */
const tag = (text) => h("span", { class: "tag" }, text);

/** @param {Person} person @param {HTMLElement} errors */
function personCells(person, errors) {
  const { user, admin, withdrawn } = person;
  async function remove() {
    const warning = h("p", {}, t("signedIn.confirm", { user }));
    if (!(await confirmed(user, t("signedIn.remove"), warning))) return;
    await api.delete(path`/people/${user}`);
    showPageAgain();
  }
  const marks = [admin && tag(t("signedIn.admin")), withdrawn && tag(t("signedIn.withdrawn"))];
  const attributes = Object.entries(person.attributes).map(([name, value]) => `${name}=${value}`);
  return [
    h("div", { class: "row" }, user, marks),
    person.groups.join(", "),
    attributes.join(", "),
    dateTime(person.last_sign_in_at),
    number(person.sign_ins),
    actionButton([t("signedIn.remove")], errors, remove),
  ];
}

/** @type {Page} */
async function signedInPage() {
  /** @type {{ people: Person[] }} */
  const { people } = await api.get("/people");
  const errors = h("div");
  const headings = [
    t("signedIn.user"),
    t("signedIn.groups"),
    t("signedIn.attributes"),
    t("signedIn.last"),
    t("signedIn.open"),
    t("signedIn.remove"),
  ];
  const rows = people.map((person) => personCells(person, errors));
  const list = h("div", { class: "card records" }, plainTable(t("signedIn.title"), headings, rows));
  const heading = { title: t("signedIn.title"), lead: t("signedIn.lead") };
  return page(heading, errors, rows.length > 0 ? list : h("p", {}, t("signedIn.none")));
}

/** @type {Section} */
export const signedInSection = {
  name: "sign-ins",
  page: signedInPage,
  group: "admin",
  link: { icon: "key", title: () => t("signedIn.title") },
};
