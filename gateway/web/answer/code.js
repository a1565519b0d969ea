// Highlighted queries and Python, to read or to edit.
import { fill, h } from "../core/dom.js";

/** @import { Plan } from "../core/types.js" */

const SQL_WORDS = `all and as asc between by case cast cross desc distinct else end eval except
  exists extend false filter from full group having ilike in inner intersect interval is join keep
  left like limit not null offset on or order outer over partition project recursive right select
  sort stats summarize take then top true union using when where with`;
const PYTHON_WORDS = `and as break class continue def elif else except false for from if import in
  is lambda none not or return true try while with`;

/** Each named group is a class in the style sheet. @param {string} words @param {RegExp} comment */
function grammar(words, comment) {
  const tokens = {
    comment: comment.source,
    string: /'[^']*'?|"[^"]*"?/.source,
    keyword: `\\b(?:${words.split(/\s+/).join("|")})\\b`,
    call: /\b\w+(?=\()/.source,
    numeral: /\b\d+(?:\.\d+)?\b/.source,
  };
  const groups = Object.entries(tokens).map(([name, pattern]) => `(?<${name}>${pattern})`);
  return new RegExp(groups.join("|"), "gi");
}

const GRAMMARS = {
  sql: grammar(SQL_WORDS, /--.*|\/\/.*|\/\*[^]*?(?:\*\/|$)/),
  python: grammar(PYTHON_WORDS, /#.*/),
};

/** @param {string} text @param {keyof typeof GRAMMARS} language */
function highlighted(text, language) {
  const pieces = document.createDocumentFragment();
  let done = 0;
  for (const match of text.matchAll(GRAMMARS[language])) {
    const name = Object.keys(match.groups ?? {}).find((group) => match.groups?.[group]);
    pieces.append(text.slice(done, match.index), h("span", { class: name }, match[0]));
    done = match.index + match[0].length;
  }
  pieces.append(text.slice(done));
  return pieces;
}

/** @param {string} text */
export const sqlView = (text) => h("pre", { class: "code" }, highlighted(text, "sql"));

/** Each block's code, to read. @param {Plan} plan */
export const planView = ({ blocks }) =>
  blocks.map(({ sql, code }) =>
    h(
      "div",
      { class: "block" },
      h("pre", { class: "code" }, highlighted(sql ?? code ?? "", sql ? "sql" : "python")),
    ),
  );

/**
 * A transparent text area over a highlighted copy of its text.
 * @param {string} label
 * @param {string} text
 * @param {keyof typeof GRAMMARS} language
 * @param {{ onEdit?: (text: string) => void, name?: string }} use `name` is its name in a form.
 */
export function codeEditor(label, text, language, { onEdit, name }) {
  const shown = h("pre", { class: "code", "aria-hidden": "true" });
  const attributes = { class: "code", spellcheck: "false", autocapitalize: "off", rows: 1 };
  const input = h("textarea", { ...attributes, name, "aria-label": label }, text);
  // The line feed gives a last, empty line its height.
  const paint = () => fill(shown, highlighted(`${input.value}\n`, language));
  input.addEventListener("input", () => {
    paint();
    onEdit?.(input.value);
  });
  paint();
  return h("div", { class: "editor" }, shown, input);
}

/** SQL as a field of a form. @param {string} label @param {string} name @param {string} text */
export function codeField(label, name, text) {
  const editor = h("div", { class: "block" }, codeEditor(label, text, "sql", { name }));
  return h("div", { class: "code-field" }, h("span", {}, label), editor);
}
