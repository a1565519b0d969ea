// The form that adds a database.
import { api, LONG_LIMIT_MS, path } from "../core/api.js";
import { draftForm, field } from "../core/controls.js";
import { h } from "../core/dom.js";
import { t, term } from "../core/i18n.js";
import { notice } from "../core/notices.js";
import { preferences } from "../core/preferences.js";
import { page } from "./parts.js";
import { uploadLink } from "./upload.js";

/** @import { Database, Page, Section } from "../core/types.js" */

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

/** @param {HTMLFormElement} form @param {FormData} values */
async function connect(form, values) {
  /** @type {Database} */
  const added = await api.post("/databases", requestFrom(values), { limitMs: LONG_LIMIT_MS });
  const { name, warnings = [] } = added;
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
async function connectPage() {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const name = h("input", { ...plain, name: "name", required: true, "data-focus": true });
  const example = "postgres://reader@db.example.com/shop";
  const target = h("input", { ...plain, name: "target", required: true, placeholder: example });
  target.dataset.secret = ""; // A URL may hold its password.
  const password = h("input", { name: "password", type: "password", autocomplete: "new-password" });
  const levels = PRIVACY_LEVELS.map((value) => h("option", { value }, term("privacy", value)));
  const deny = h("input", { ...plain, name: "deny", placeholder: "audit_*, users.password" });
  /** @type {HTMLFormElement} */
  const form = draftForm(
    { draft: "connect", submit: t("connect.submit"), onSubmit: (values) => connect(form, values) },
    field(t("connect.name"), name),
    field(t("connect.target"), target, t("connect.targetHint")),
    field(t("connect.password"), password, t("connect.passwordHint")),
    field(t("connect.privacy"), h("select", { name: "privacy" }, levels)),
    field(t("connect.deny"), deny, t("connect.denyHint")),
  );
  return page({ title: t("connect.title"), lead: t("connect.lead"), action: uploadLink() }, form);
}

/** @type {Section} */
export const connectSection = { name: "connect", page: connectPage, group: "admin" };
