import { execFile, spawn } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { isPortOpen } from "../../os/ports.ts";
import { freePort, isAlive, pageAt } from "../helpers/children.ts";
import { HOST, ROOT } from "../helpers/host.js";
import { addWebProject, testHome, testPi } from "../helpers/pi.ts";

const INSTALL_TIMEOUT_MS = 180_000;

async function run(cwd, [program, ...args], env = {}) {
  return (await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } })).stdout;
}

/** The working tree as a fresh clone would have it. */
function copyCheckout(folder) {
  const ignored = [".git", "node_modules", "dist", "coverage"];
  cpSync(ROOT, folder, { recursive: true, filter: (path) => !ignored.includes(basename(path)) });
}

/** Packs the package into a new folder. */
async function pack(home) {
  const [checkout, project] = ["checkout", "consumer"].map((name) => join(home.root, name));
  copyCheckout(checkout);
  symlinkSync(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  mkdirSync(project);
  const [{ filename, files }] = JSON.parse(
    await run(checkout, ["npm", "pack", "--json", "--pack-destination", project]),
  );
  return { project, filename, files: files.map(({ path }) => path) };
}

async function runReadmeCommand(home, cwd, pattern) {
  const [command] = pattern.exec(readFileSync(join(ROOT, "README.md"), "utf8"));
  const pi = `pi() { "${process.execPath}" "${HOST.cli}" "$@"; }`;
  const env = { ...process.env, PI_CODING_AGENT_DIR: home.agentDir, npm_config_prefer_offline: "true" };
  const { stdout, stderr } = await promisify(execFile)("sh", ["-c", `${pi}; ${command}`], { cwd, env });
  expect(stdout + stderr).not.toMatch(/warn/i);
}

async function expectToRunViteAndRepl(home) {
  const pi = await testPi({ home, extensions: [] });
  addWebProject(pi);
  const start = { name: "web", command: "npm run dev", ready_port: 0 };
  const first = (await pi.call("start_process", start)).details;
  expect(await pageAt(first.ports[0])).toContain("hello from vite");
  const second = (await pi.call("restart_process", { name: "web" })).details;
  expect([isAlive(first.pid), await pageAt(second.ports[0])]).toEqual([false, expect.stringContaining("hello")]);
  await pi.call("start_process", { name: "py", command: "python3 -qi", tty: true });
  expect((await pi.call("process", { action: "write", id: "py", input: "6 * 7\n" })).text).toContain("\n42\n");
  expect([pi.stderr(), pi.events.filter(({ type }) => type === "extension_error")]).toEqual(["", []]);

  pi.child.kill("SIGKILL");
  await expect.poll(() => [isAlive(second.pid), pi.logFolders()]).toEqual([false, []]);
}

it("installs from a checkout with the README's command", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const home = await testHome();
  const checkout = join(home.root, "checkout");
  copyCheckout(checkout);
  await runReadmeCommand(home, checkout, /^npm .* && pi install \.$/m);
  await expectToRunViteAndRepl(home);
});

it("installs from git, and runs a dev server", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const home = await testHome();
  const repository = join(home.root, "served/team/pi-processes");
  copyCheckout(repository);
  const git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Test"]]) await run(repository, [...git, ...args]);

  const port = await freePort();
  const flags = ["--listen=127.0.0.1", `--port=${port}`, "--export-all", `--base-path=${join(home.root, "served")}`];
  const daemon = spawn("git", ["daemon", ...flags], { stdio: "ignore", detached: true });
  onTestFinished(() => void process.kill(-daemon.pid));
  await expect.poll(() => isPortOpen(port)).toBe(true);

  const source = `git:git://127.0.0.1:${port}/team/pi-processes`;
  await run(home.cwd, [process.execPath, HOST.cli, "install", source], { PI_CODING_AGENT_DIR: home.agentDir });
  await expectToRunViteAndRepl(home);
});

it("packs only what users need, and runs from the tarball", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const home = await testHome();
  const { project, files } = await pack(home);
  const needed =
    /^(src\/(?!__tests__).*\.ts|dist\/.*\.(js|d\.ts)|docs\/\w+\.md|(README|CHANGELOG)\.md|LICENSE|package\.json)$/;
  expect(files.filter((path) => !needed.test(path))).toEqual([]);
  expect(files).toEqual(expect.arrayContaining(["README.md", "CHANGELOG.md", "LICENSE", "dist/sdk.d.ts"]));

  await runReadmeCommand(home, project, /^npm .*\.tgz .*$/m);
  expect(readdirSync(join(project, "node_modules"))).not.toContain("@earendil-works");
  await expectToRunViteAndRepl(home);
});

it("gives plain Node a typed tool for a pi-agent-core Agent", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const home = await testHome();
  const { project, filename } = await pack(home);
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  await run(project, ["npm", "install", "--prefer-offline", filename]);
  cpSync(join(import.meta.dirname, "../helpers/embedder.js"), join(project, "main.js"));
  const args = [HOST.packages["@earendil-works/pi-agent-core"], HOST.completionsApi, home.model.baseUrl];
  const printed = await run(project, [process.execPath, "main.js", ...args], { TMPDIR: home.tmp });
  const { results, events, leftPid } = JSON.parse(printed);
  expect(results).toMatchObject([
    { action: "start", process: { id: "proc_1", cwd: project } },
    { action: "output", output: { stdout: ["4", "5"], status: "exited" } },
  ]);
  expect(events).toEqual(["process_started", "process_ended"]);
  await expect.poll(() => [isAlive(leftPid), home.logFolders()]).toEqual([false, []]);

  symlinkSync(join(ROOT, "node_modules/@earendil-works"), join(project, "node_modules/@earendil-works"));
  symlinkSync(join(ROOT, "node_modules/@types"), join(project, "node_modules/@types"));
  writeFileSync(
    join(project, "typed.ts"),
    `import type { AgentTool } from "@earendil-works/pi-agent-core";
    import { createProcessTool, ProcessManager, type ProcessInfo } from "pi-processes/sdk";
    export const tools: AgentTool<any>[] = [createProcessTool()];
    export const infos: ProcessInfo[] = new ProcessManager().list();
    // @ts-expect-error The types are real.
    createProcessTool({ cwd: 1 });`,
  );
  const tsc = [process.execPath, join(ROOT, "node_modules/typescript/bin/tsc")];
  await run(project, [...tsc, "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "typed.ts"]);
});
