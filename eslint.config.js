import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const inPages = ["sandbox/script/**", "agent/tools/**", "web/**"];

export default defineConfig([
  globalIgnores(["**/third_party/", ".cache/", "bin/", "**/dist/"]),
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: inPages, languageOptions: { globals: globals.browser } },
  // See types.d.ts there.
  { files: ["agent/tools/catalogue/snippets/**"], languageOptions: { globals: { axe: "readonly", porthole: "readonly", webVitals: "readonly" } } },
  // Tests and examples hold both pages and Node programs.
  { ignores: inPages, languageOptions: { globals: { ...globals.browser, ...globals.nodeBuiltin } } },
  { files: ["**/testdata/**"], languageOptions: { globals: globals.nodeBuiltin } },
]);
