// Building elements. Strings only ever become text nodes, so data is never read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {string | number | boolean | undefined | ((event: any) => unknown)} Attribute */

/** @param {(Child | Child[])[]} children @returns {(Node | string)[]} */
const present = (children) => children.flat().flatMap((child) => (child ? [child] : []));

/**
 * A function among `attributes`, such as `onclick`, is a listener. False leaves one out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, Attribute>} [attributes]
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Element} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Downloads what the page has made. @param {Blob} content @param {string} name */
export function saveFile(content, name) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
