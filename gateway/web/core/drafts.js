// Unsent work. It outlasts a change of page or language and a reload, and ends with the tab or
// when its writer signs out.

const PREFIX = "askq.draft.";
const WRITER = "askq.writer";

/** The browser may write its storage to disk, so a secret is only here. @type {Map<string, unknown>} */
const inMemory = new Map();

export const drafts = {
  /** Null when there is none. @param {string} name @returns {any} */
  get: (name) => inMemory.get(name) ?? JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null"),

  /** @param {string} name @param {unknown} value @param {{ isSecret?: boolean }} [options] */
  set(name, value, { isSecret = false } = {}) {
    inMemory.set(name, value);
    try {
      if (!isSecret) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
    } catch {
      sessionStorage.removeItem(PREFIX + name); // Too large: an older text must not come back.
    }
  },

  /** @param {string} name */
  forget(name) {
    inMemory.delete(name);
    sessionStorage.removeItem(PREFIX + name);
  },

  /** Whether the form of this name has been left half filled. @param {string} name */
  hasForm: (name) =>
    [...inMemory.keys()].some((own) => own.startsWith(`${name}/`)) ||
    Object.keys(sessionStorage).some((own) => own.startsWith(`${PREFIX}${name}/`)),

  /** Drops the drafts of anyone else. @param {string} writer */
  claim(writer) {
    if (sessionStorage.getItem(WRITER) === writer) return;
    inMemory.clear();
    sessionStorage.clear();
    sessionStorage.setItem(WRITER, writer);
  },
};

/**
 * Restores what was typed in the form's named controls, and keeps it until the form is reset.
 * Controls that join the form later are given as `part`.
 * A password, and a control marked `data-secret`, does not outlast a reload.
 * @param {HTMLFormElement} form
 * @param {string} name
 * @param {Element} [part]
 */
export function keepDraft(form, name, part = form) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const controls = part.querySelectorAll("[name]:not([type=file])");
  for (const control of controls) {
    const isTicked = control.type === "checkbox" || control.type === "radio";
    const own = `${name}/${control.name}${control.type === "checkbox" ? `/${control.value}` : ""}`;
    const kept = drafts.get(own);
    if (kept !== null && isTicked) control.checked = kept === control.value;
    else if (kept !== null) control.value = kept;
    if (kept !== null && (!isTicked || control.checked)) {
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    const isSecret = control.type === "password" || "secret" in control.dataset;
    control.addEventListener("input", () =>
      drafts.set(own, isTicked && !control.checked ? "" : control.value, { isSecret }),
    );
    form.addEventListener("reset", () => drafts.forget(own));
  }
}
