import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // The page runs in Safari 16.
    languageOptions: { globals: globals.browser, ecmaVersion: 2022 },
    rules: { "max-len": ["error", 100] },
  },
];
