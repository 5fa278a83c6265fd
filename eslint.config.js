import js from "@eslint/js";
import prettier from "eslint-config-prettier";
import { defineConfig } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

// Each layer may import only itself and those after it.
const LAYERS = [
  ["index.ts", "sdk.ts"],
  ["host/", "embedding/"],
  ["commands/"],
  ["ui/"],
  ["tools/"],
  ["agent/"],
  ["process-manager.ts"],
  ["process/"],
  ["io/"],
  ["logs/"],
  ["os/"],
  ["format.ts", "waiting.ts"],
  ["types.ts", "limits.ts"],
];
// The rest must load in plain Node, for the embedding API.
const MAY_IMPORT_PI = ["index.ts", "host/", "commands/", "ui/"];
// Above the manager, a run is known only by its handle.
const RUN_PARTS = "process/(process-record|lifecycle|tree-ports|port-watcher|pattern-alarm|\\w+-detector)\\.ts";

const layerRules = LAYERS.flatMap((layer, depth) =>
  layer.map((part) => {
    const forbid = (path, message) => ({ regex: `^(\\./|(\\.\\./)+)${path}`, message });
    const above = [...LAYERS.slice(0, depth).flat(), ...layer.filter((other) => other !== part)];
    const patterns = above.map((path) => forbid(path, "Imports point down the layers in eslint.config.js."));
    if (depth < LAYERS.findIndex(([name]) => name === "process-manager.ts"))
      patterns.push(forbid(RUN_PARTS, "Use the handle in process/run.ts."));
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
