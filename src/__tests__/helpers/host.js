import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url)).replace(/\/$/, "");

export const PROBE = join(ROOT, "src/__tests__/helpers/probe-extension.js");

const [major, minor] = process.versions.node.split(".").map(Number);
const isOld = major < 22 || (major === 22 && minor < 19);
const agent = join(ROOT, "node_modules", isOld ? "pi-coding-agent-node20" : "@earendil-works/pi-coding-agent");
const manifest = JSON.parse(readFileSync(join(agent, "package.json"), "utf8"));
const entryOf = (name, file = "index.js") =>
  [agent, ROOT].map((base) => join(base, "node_modules/@earendil-works", name, "dist", file)).find(existsSync);

/** The pi that fits the running Node. */
export const HOST = {
  isOld,
  version: manifest.version,
  /** What runs the CLI. pi's standalone binary is built on Bun. */
  runtime: process.env.PI_TEST_RUNTIME ?? process.execPath,
  cli: join(agent, manifest.bin.pi),
  completionsApi: entryOf("pi-ai", `${isOld ? "providers" : "api"}/openai-completions.js`),
  packages: {
    "@earendil-works/pi-coding-agent": join(agent, "dist/index.js"),
    "@earendil-works/pi-tui": entryOf("pi-tui"),
    "@earendil-works/pi-agent-core": entryOf("pi-agent-core"),
  },
};
