import { defineConfig } from "vitest/config";
import { HOST } from "./src/__tests__/helpers/host.js";

export default defineConfig({
  resolve: { alias: HOST.packages },
  test: {
    include: ["src/__tests__/**/*.test.ts"],
    execArgv: ["--expose-gc"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most tests wait for child processes, not for the CPU.
    maxWorkers: 3,
    expect: { poll: { timeout: 20_000, interval: 10 } },
    coverage: {
      include: ["src/**/*.ts"],
      exclude: ["src/__tests__/**"],
      reporter: ["text"],
      thresholds: { statements: 90, branches: 90, functions: 90, lines: 90 },
    },
  },
});
