import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { ROOT } from "./host.js";
import { startModel } from "./model.js";

/** A scratch home, project and temp folder for pi, pointed at a scripted model. */
export async function makeHome(settings = {}) {
  const model = await startModel();
  const root = realpathSync(mkdtempSync(join(tmpdir(), "pp-")));
  const [agentDir, cwd, tmp] = ["agent", "project", "tmp"].map((name) => join(root, name));
  const compiled = join(ROOT, "node_modules/.cache/pi-processes-jiti");
  for (const folder of [agentDir, cwd, tmp, compiled]) mkdirSync(folder, { recursive: true });
  // pi compiles extensions into its temp folder; sharing the result saves seconds a start.
  symlinkSync(compiled, join(tmp, "jiti"));

  const models = [{ id: "script", contextWindow: 100_000_000 }];
  const providers = { local: { baseUrl: model.baseUrl, api: "openai-completions", apiKey: "none", models } };
  const defaults = {
    defaultProvider: "local",
    defaultModel: "script",
    quietStartup: true,
    compaction: { enabled: false, keepRecentTokens: 1 },
  };
  writeFileSync(join(agentDir, "models.json"), JSON.stringify({ providers }));
  writeFileSync(join(agentDir, "settings.json"), JSON.stringify({ ...defaults, ...settings }));
  const PATH = dirname(process.execPath) + delimiter + process.env.PATH;
  return {
    model,
    root,
    agentDir,
    cwd,
    tmp,
    env: { PATH, HOME: root, TMPDIR: tmp, LANG: "C.UTF-8", PI_CODING_AGENT_DIR: agentDir, PI_OFFLINE: "1" },
    write: (name, text = "") => writeFileSync(join(cwd, name), text),
    logFolders: () => readdirSync(tmp).filter((name) => name.startsWith("pi-processes-")),
    /** The saved history of the pi session in this home. */
    history: () =>
      readdirSync(join(agentDir, "sessions"), { recursive: true })
        .filter((name) => name.endsWith(".jsonl"))
        .flatMap((name) =>
          readFileSync(join(agentDir, "sessions", name), "utf8")
            .trim()
            .split("\n"),
        )
        .map((line) => JSON.parse(line)),
    remove() {
      model.stop();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
