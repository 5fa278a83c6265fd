import js from "@eslint/js";
import prettier from "eslint-config-prettier";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// Each layer may import only itself and those after it.
const LAYERS = [
  ["index.ts"],
  ["session.ts"],
  ["sdk.ts"],
  ["process-controller.ts"],
  ["tools/"],
  ["ui/"],
  ["alerts/"],
  ["host.ts"],
  ["process-manager.ts"],
  ["process/"],
  ["logs/"],
  ["format.ts", "waiting.ts"],
  ["types.ts", "limits.ts"],
];
// The rest must load in plain Node, for the embedding API.
const MAY_IMPORT_PI = ["index.ts", "session.ts", "ui/", "alerts/", "host.ts"];

const layerRules = LAYERS.flatMap((layer, depth) =>
  layer.map((part) => {
    const patterns = LAYERS.slice(0, depth)
      .flat()
      .map((above) => ({ regex: `^\\.\\.?/${above}`, message: "Imports point down the layers in eslint.config.js." }));
    if (!MAY_IMPORT_PI.includes(part))
      patterns.push({ regex: "^@earendil-works/", message: "This layer is free of pi." });
    return {
      files: [`src/${part}${part.endsWith("/") ? "**" : ""}`],
      rules: { "no-restricted-imports": ["error", { patterns }] },
    };
  }),
);

export default defineConfig(
  { ignores: ["dist", "coverage"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["src/__tests__/**/*.ts", "*.ts"], extends: [tseslint.configs.recommended] },
  {
    files: ["src/**/*.ts"],
    ignores: ["src/__tests__/**"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/no-meaningless-void-operator": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  layerRules,
  prettier,
);
