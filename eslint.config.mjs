import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { files: ["gateway/web/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["gateway/web/**"], languageOptions: { globals: globals.node } },
];
