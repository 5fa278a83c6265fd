// This extension beside three others, all inside the real pi CLI.
import { readFileSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeHome } from "../src/__tests__/helpers/home.js";
import { ROOT } from "../src/__tests__/helpers/host.js";
import { startPi } from "../src/__tests__/helpers/rpc.js";
import { SLEEPER, isAlive, readPids } from "../src/__tests__/helpers/commands.js";
import { CONTENDERS } from "./contenders.js";
import { inputFile } from "./inputs.js";
import { callMs, gated, median, tee, timed, underLoad, until, warmPages, withPi } from "./meter.js";

/** Runs a measure in a new pi for each contender. */
const forAll = (measure) => async (note) => {
  for (const [name, it] of Object.entries(CONTENDERS)) {
    const rows = await withPi((pi) => measure(pi, it), it.path);
    for (const [row, value] of Object.entries(rows)) if (value !== undefined) note(row, name, value);
  }
};

/** Starts three descendants, one in a session of its own, and counts those that outlive `end`. */
async function survivors(pi, it, end) {
  const id = await it.start(pi, "tree", `${SLEEPER} & setsid ${SLEEPER} & ${SLEEPER} | cat`);
  await until(() => readPids(pi.cwd).length === 3);
  await end(id);
  await until(() => !readPids(pi.cwd).some(isAlive), 7000);
  const left = readPids(pi.cwd).filter(isAlive);
  for (const pid of left) process.kill(pid, "SIGKILL");
  return left.length;
}

export const measures = {
  burst: forAll(async (pi, it) => {
    const id = await it.start(pi, "load", gated(`cat ${inputFile("server log")}`));
    const load = Object.entries(await underLoad(pi)).map(([what, value]) => [`100 MB burst: ${what}`, value]);
    const time = (query) => query && median(9, () => callMs(query(pi, id, "ECONN\\w+")));
    return { ...Object.fromEntries(load), "tail 100: ms": await time(it.tail), "grep: ms": await time(it.grep) };
  }),
  async floor(note) {
    warmPages();
    note("100 MB burst: wall ms", "cat | tee", await timed(() => tee(1)));
  },
  terminal: forAll(async (pi, it) => {
    if (!it.terminal) return {};
    await it.terminal(pi, "load", gated(`cat ${inputFile("server log", 20)}`));
    return Object.fromEntries(
      Object.entries(await underLoad(pi)).map(([what, value]) => [`20 MB on a terminal: ${what}`, value]),
    );
  }),
  repl: forAll(async (pi, it) => {
    if (!it.say) return {};
    const id = await it.terminal(pi, "py", "python3 -qi");
    async function statement(index) {
      const { text, details } = await it.say(pi, id, `print(${index} + 4200)\n`);
      if (!text.includes(String(index + 4200))) throw new Error("The write did not return the reply.");
      return details.stopwatchMs;
    }
    return { "one REPL statement: ms": await median(9, statement) };
  }),
  catchup: forAll(async (pi, it) => {
    const requests = (from) => `seq -f '10:00:00 INFO GET /api/items/%g 200 3ms' ${from} ${from + 149}`;
    const id = await it.start(pi, "api", gated(`${requests(1)}; echo 'KeyError: price'; ${requests(151)}`));
    pi.write("go");
    await sleep(1000);
    const { text } = await it.catchUp(pi, id);
    if (!text.includes("KeyError")) throw new Error("The error is not in the result.");
    return { "one error among 300 requests: characters": text.length };
  }),
  async install(note) {
    for (const [name, { path }] of Object.entries(CONTENDERS)) {
      const home = await makeHome();
      // This empties pi's compile cache.
      unlinkSync(join(home.tmp, "jiti"));
      const pi = await startPi(home, { extensions: [path] });
      note("first prompt after an install: ms", name, await timed(pi.say));
      if (name === "ours")
        note("first tool call after an install: ms", name, await timed(() => pi.call("list_processes")));
      await pi.quit();
      home.remove();
    }
  },
  drip: forAll(async (pi, it) => {
    await it.start(pi, "load", gated('i=0; while [ $i -lt 200000 ]; do i=$((i+1)); echo "request $i took 3ms"; done'));
    return { "200 000 one-line writes: pi CPU ms": (await underLoad(pi))["pi CPU ms"] };
  }),
  kill: forAll(async (pi, it) => {
    const kill = async (index) => callMs(it.kill(pi, await it.start(pi, `server${index}`, "exec sleep 60")));
    return { "kill a willing process: ms": await median(3, kill) };
  }),
  ready: forAll(async (pi, it) => {
    pi.write("index.html", "<p>hello</p>");
    await pi.say();
    const vite = `exec ${process.execPath} ${ROOT}/node_modules/vite/bin/vite.js --host 127.0.0.1`;
    return {
      "Vite start until the model knows: ms": it.ready && (await timed(() => it.ready(pi, "web", vite, "Local"))),
    };
  }),
  orphans: forAll(async (pi, it) => ({
    "children left running after a kill, of 3": await survivors(pi, it, (id) => it.kill(pi, id)),
  })),
  crash: forAll(async (pi, it) => ({
    "children left running after pi is killed, of 3": await survivors(pi, it, () => pi.child.kill("SIGKILL")),
  })),
  prompt: forAll(async (pi) => {
    await pi.say();
    const isBuiltIn = (tool) => ["read", "bash", "edit", "write"].includes(tool.function.name);
    const own = pi.model.requests[0].body.tools.filter((tool) => !isBuiltIn(tool));
    return { "tool declarations: characters": JSON.stringify(own).length };
  }),
  load: forAll(async (home, it) => {
    // pi's own start varies by more than an extension adds, so clocks loaded before and after it time its share.
    const [before, after, marks] = ["before.js", "after.js", "marks"].map((name) => join(home.cwd, name));
    const clock = `import { appendFileSync } from "node:fs";
      const mark = () => appendFileSync("marks", performance.now() + " ");
      export default (pi) => { mark(); pi.on("session_start", mark); };`;
    for (const name of ["before.js", "after.js"]) home.write(name, clock);
    async function boot() {
      home.write("marks");
      const pi = await startPi(home, { extensions: [before, it.path, after] });
      await pi.quit();
      const [loading, loaded, starting, started] = readFileSync(marks, "utf8").split(" ").map(Number);
      return loaded - loading + started - starting;
    }
    return { "added to pi's warm start: ms": await median(7, boot) };
  }),
};
