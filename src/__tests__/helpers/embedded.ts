import { DefaultResourceLoader, createAgentSession } from "@earendil-works/pi-coding-agent";
import { onTestFinished, vi } from "vitest";
import piProcesses from "../../index.ts";
import { testHome } from "./pi.ts";
import { drive } from "./rpc.js";
import { theme } from "./theme.js";

/** With no UI at all, a job could hold the run as in `pi -p`. */
const SILENT_UI = { theme, setStatus() {}, notify() {} };

/** The real pi through its SDK, in this process. It has the methods of `testPi` that alerts need. */
export async function embeddedPi({ settings, settingsManager, uiContext = SILENT_UI, extensions = [] } = {}) {
  const home = await testHome(settings);
  for (const name of ["PI_CODING_AGENT_DIR", "PI_OFFLINE", "TMPDIR"]) vi.stubEnv(name, home.env[name]);
  const { cwd, agentDir } = home;
  const resourceLoader = new DefaultResourceLoader({ cwd, agentDir, extensionFactories: [piProcesses, ...extensions] });
  await resourceLoader.reload();
  const { session } = await createAgentSession({ cwd, agentDir, resourceLoader, settingsManager });
  await session.bindExtensions({ uiContext });
  onTestFinished(async () => {
    await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
    session.dispose();
    vi.unstubAllEnvs();
  });

  const prompt = (text) => void session.prompt(text, { streamingBehavior: "followUp" });
  const driver = drive({ prompt });
  session.subscribe(driver.record);
  const commands = { abort: () => session.abort(), compact: () => session.compact().catch(() => {}) };
  return { ...home, ...driver, session, prompt, send: ({ type }) => commands[type]() };
}
