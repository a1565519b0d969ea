// What this browser remembers: the key, language, theme, database and mode.

/** @typedef {"key" | "language" | "theme" | "database" | "mode"} Name */

export const preferences = {
  /** @param {Name} name */
  get: (name) => localStorage.getItem(`askq.${name}`) ?? "",
  /** @param {Name} name @param {string} value */
  set: (name, value) => localStorage.setItem(`askq.${name}`, value),
};

/** Fired on the window. */
export const THEME_CHANGED = "themechanged";
