import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // The page's scripts share one scope. tsc sees them together, and finds any undefined name.
    files: ["*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
  { files: ["webgpu/*.js"], rules: { "no-undef": "off" } },
  { files: ["test/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
