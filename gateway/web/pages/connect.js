// The form that adds a database.
import { api, path } from "../core/api.js";
import { attempt, field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t, term } from "../core/i18n.js";
import { notice } from "../core/notices.js";
import { preferences } from "../core/preferences.js";
import { page } from "./parts.js";

/** @import { Database, Page } from "../core/types.js" */

const PRIVACY_LEVELS = ["results", "samples", "schema"];

/** @param {FormData} form */
function requestFrom(form) {
  /** @param {string} name */
  const text = (name) => String(form.get(name)).trim();
  const deny = text("deny")
    .split(",")
    .flatMap((pattern) => pattern.trim() || []);
  return {
    name: text("name"),
    target: text("target"),
    password: form.get("password") || undefined,
    options: { privacy: text("privacy"), deny: deny.length > 0 ? deny : undefined },
  };
}

/** @param {HTMLFormElement} form */
async function connect(form) {
  /** @type {Database} */
  const { name, warnings = [] } = await api.post("/databases", requestFrom(new FormData(form)));
  preferences.set("database", name);
  const href = path`#/databases/${name}`;
  if (warnings.length === 0) {
    location.hash = href;
    return;
  }
  const onward = h("a", { class: "button primary", href }, t("connect.continue"));
  form.replaceChildren(...warnings.map((warning) => notice("warning", warning)), onward);
  onward.focus();
}

/** @type {Page} */
export async function connectPage() {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const name = h("input", { ...plain, name: "name", required: true, "data-focus": true });
  const example = "postgres://reader@db.example.com/shop";
  const target = h("input", { ...plain, name: "target", required: true, placeholder: example });
  const password = h("input", { name: "password", type: "password", autocomplete: "new-password" });
  const levels = PRIVACY_LEVELS.map((value) => h("option", { value }, term("privacy", value)));
  const deny = h("input", { ...plain, name: "deny", placeholder: "audit_*, users.password" });
  const errors = h("div");
  const submit = h("button", { class: "button primary" }, t("connect.submit"));
  const form = h(
    "form",
    { class: "card form" },
    field(t("connect.name"), name),
    field(t("connect.target"), target, t("connect.targetHint")),
    field(t("connect.password"), password, t("connect.passwordHint")),
    field(t("connect.privacy"), h("select", { name: "privacy" }, levels)),
    field(t("connect.deny"), deny, t("connect.denyHint")),
    errors,
    submit,
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(submit, errors, () => connect(form));
  });
  return page({ title: t("connect.title"), lead: t("connect.lead") }, form);
}
