// Makes a database of the files that an admin drops or chooses.
import { api, ApiError, LONG_LIMIT_MS, path } from "../core/api.js";
import { attempt, field } from "../core/controls.js";
import { confirmed } from "../core/dialog.js";
import { fill, h } from "../core/dom.js";
import { number } from "../core/format.js";
import { icon } from "../core/icons.js";
import { notice } from "../core/notices.js";
import { preferences } from "../core/preferences.js";
import { t, term } from "../locales/upload.js";
import { page, showPageAgain } from "./parts.js";

/** @import { Database, Identity, Page, Section } from "../core/types.js" */

const ENDINGS = ".csv,.tsv,.xlsx,.xlsm,.parquet,.jsonl,.ndjson,.duckdb,.ddb";
const PRIVACY_LEVELS = ["results", "samples", "schema"];
const NAME_MAX_LETTERS = 20;

/** Dropped on another page, and not yet shown here. @type {FileList | null} */
let dropped = null;

/**
 * Lets an admin drop files anywhere. A browser would otherwise leave askq to show them.
 * @param {() => Identity | undefined} whoIsHere
 */
export function catchDroppedFiles(whoIsHere) {
  const isForUs = (/** @type {DragEvent} */ event) =>
    whoIsHere()?.admin &&
    event.dataTransfer?.types.includes("Files") &&
    !(event.target instanceof HTMLInputElement && event.target.type === "file");
  addEventListener("dragover", (event) => isForUs(event) && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!isForUs(event)) return;
    event.preventDefault();
    dropped = event.dataTransfer?.files ?? null;
    if (location.hash === "#/upload") showPageAgain();
    else location.hash = "#/upload";
  });
}

export const uploadLink = () =>
  h("a", { class: "button", href: "#/upload" }, icon("upload"), t("upload.title"));

/** @param {File} file */
function nameFor(file) {
  const words = file.name.replace(/\.[^.]*$/, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...words.join("-").toLowerCase()].slice(0, NAME_MAX_LETTERS).join("");
}

/** @param {string} name @param {string} first @param {string[][]} choices */
const choice = (name, first, choices) =>
  h(
    "select",
    { name },
    [["", first], ...choices].map(([value, label]) => h("option", { value }, label)),
  );

function readingFields() {
  const orders = ["dmy", "mdy", "ymd"].map((value) => [value, term("upload", value)]);
  const marks = ["point", "comma"].map((value) => [value, term("upload", value)]);
  const header = h("input", { name: "header_row", type: "number", min: 0, max: 100 });
  return h(
    "details",
    { class: "reading" },
    h("summary", {}, icon("chevron"), t("upload.reading")),
    field(t("upload.dates"), choice("date_order", t("upload.auto"), orders)),
    field(t("upload.decimal"), choice("decimal", t("upload.auto"), marks)),
    field(t("upload.encoding"), h("input", { name: "encoding", placeholder: "windows-1252" })),
    field(t("upload.header"), header, t("upload.headerHint")),
    field(t("upload.delimiter"), h("input", { name: "delimiter", placeholder: ";" })),
  );
}

/** Only what was filled in, so that an earlier upload keeps its other options. @param {FormData} values */
function optionsFrom(values) {
  const text = (/** @type {string} */ name) => String(values.get(name)).trim() || undefined;
  const deny = text("deny")?.split(",");
  return {
    privacy: text("privacy"),
    deny: deny?.flatMap((pattern) => pattern.trim() || []),
    date_order: text("date_order"),
    decimal: text("decimal"),
    encoding: text("encoding"),
    header_row: text("header_row") && Number(text("header_row")),
    delimiter: text("delimiter"),
  };
}

/** @param {Database} database @param {Database} read As the last upload gave it. */
function findings({ name, tables = [] }, { warnings = [] }) {
  const choose = () => preferences.set("database", name);
  const cards = tables.map(({ name: title, row_count: count, columns }) =>
    h(
      "section",
      { class: "card found" },
      h("h2", {}, title),
      typeof count === "number" && h("small", {}, t("upload.rows", { count: number(count) })),
      h(
        "div",
        { class: "tags" },
        columns.map((one) => h("span", { class: "tag" }, one.name, h("code", {}, one.type))),
      ),
    ),
  );
  const ask = h("a", { class: "button primary", href: "#/", onclick: choose }, t("upload.ask"));
  return [
    h("p", {}, t("upload.found")),
    ...warnings.map((warning) => notice("warning", warning)),
    ...cards,
    h("div", { class: "row" }, ask),
  ];
}

/** @param {File[]} files @param {number} limitMb */
function checkFiles(files, limitMb) {
  const large = files.find(({ size }) => size > limitMb * 2 ** 20);
  const message = large
    ? t("upload.tooLarge", { file: large.name, size: limitMb })
    : files.length === 0 && t("upload.none");
  if (message) throw new ApiError({ kind: "invalid_request", message });
}

/** @param {File[]} files @param {string} name @param {object} options */
async function send(files, name, options) {
  const query = new URLSearchParams({ options: JSON.stringify(options) });
  let read;
  for (const file of files) {
    const url = `${path`/databases/${name}/files/${file.name}`}?${query}`;
    read = await api.put(url, file, { limitMs: LONG_LIMIT_MS });
  }
  return findings(await api.get(path`/databases/${name}`), read);
}

/** @param {number} limitMb @param {HTMLInputElement} name */
function filePicker(limitMb, name) {
  const input = h("input", { type: "file", multiple: true, accept: ENDINGS, "data-focus": true });
  const chosen = h("strong", {}, t("upload.drop"));
  const files = () => [...(input.files ?? [])];
  let suggested = "";
  function show() {
    if (files().length === 0) return;
    chosen.textContent = files()
      .map((file) => file.name)
      .join(", ");
    if (name.value === suggested) name.value = suggested = nameFor(files()[0]);
  }
  input.addEventListener("change", show);
  if (dropped) input.files = dropped;
  dropped = null;
  show();
  const hints = [t("upload.formats"), t("upload.limit", { size: limitMb })];
  const lines = hints.map((hint) => h("small", {}, hint));
  return { files, element: h("label", { class: "drop" }, icon("upload"), chosen, lines, input) };
}

/** @type {Page} */
async function uploadPage() {
  /** @type {[{ upload_mb: number }, { databases: Database[] }]} */
  const [{ upload_mb: limitMb }, { databases }] = await Promise.all([
    api.get("/uploads"),
    api.get("/databases"),
  ]);
  const taken = new Set(databases.map((database) => database.name));
  const name = h("input", { name: "name", required: true, autocomplete: "off" });
  const picker = filePicker(limitMb, name);
  const levels = PRIVACY_LEVELS.map((value) => [value, term("privacy", value)]);
  const deny = h("input", { name: "deny", autocomplete: "off", placeholder: "*.salary" });
  const reading = readingFields();
  const errors = h("div");
  const results = h("div", { class: "findings", role: "status" });
  const button = h("button", { class: "button primary" }, t("upload.submit"));
  const form = h(
    "form",
    { class: "card form" },
    picker.element,
    field(t("connect.name"), name, t("upload.nameHint")),
    field(t("connect.privacy"), choice("privacy", t("upload.unchanged"), levels)),
    field(t("connect.deny"), deny, t("connect.denyHint")),
    reading,
    errors,
    h("div", { class: "row" }, button),
  );
  async function submit() {
    const wanted = name.value.trim();
    checkFiles(picker.files(), limitMb);
    const question = t("upload.confirmAdd", { name: wanted });
    if (taken.has(wanted) && !(await confirmed(question, t("upload.title")))) return;
    fill(results);
    try {
      fill(results, await send(picker.files(), wanted, optionsFrom(new FormData(form))));
      results.scrollIntoView({ block: "nearest" });
    } catch (error) {
      reading.open ||= error instanceof ApiError && error.message.includes(" --");
      throw error;
    }
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(button, errors, submit);
  });
  return page({ title: t("upload.title"), lead: t("upload.lead") }, form, results);
}

/** @type {Section} */
export const uploadSection = {
  name: "upload",
  page: uploadPage,
  group: "admin",
  link: { icon: "upload", title: () => t("upload.title") },
};
