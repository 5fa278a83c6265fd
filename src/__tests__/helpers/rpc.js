import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { HOST, ROOT } from "./host.js";
import { script, textOf } from "./model.js";

/** Prompts and tool calls on top of any source of pi's events. */
export function drive({ prompt, gone = new Promise(() => {}) }) {
  const events = [];
  const arrivals = new EventEmitter().setMaxListeners(0);

  /** The first event from index `from` on that fits, whenever it comes. */
  async function event(fits, from = 0) {
    for (let index = from; ; index++) {
      while (index >= events.length) await Promise.race([once(arrivals, "event"), gone]);
      if (fits(events[index])) return events[index];
    }
  }
  async function run(text) {
    const from = events.length;
    await prompt(text);
    const asked = await event(({ type, message }) => type === "message_end" && textOf(message.content) === text, from);
    await event(({ type }) => type === (HOST.isOld ? "agent_end" : "agent_settled"), events.indexOf(asked));
    return events.slice(from);
  }
  async function calls(...list) {
    const during = await run(script(...list));
    return during
      .filter(({ type, parentToolCallId }) => type === "tool_execution_start" && !parentToolCallId)
      .map(({ toolCallId }) => {
        const end = during.find((each) => each.type === "tool_execution_end" && each.toolCallId === toolCallId);
        return { text: textOf(end.result.content), details: end.result.details, isError: end.isError };
      });
  }
  return {
    events,
    event,
    calls,
    say: (text = "hello") => run(`SAY ${text}`),
    /** One call that must succeed. */
    async call(tool, args = {}) {
      const [result] = await calls([tool, args]);
      if (result.isError) throw new Error(result.text);
      return result;
    },
    /** The first message of the extension's that pi has stored and that fits. */
    stored: (pattern) =>
      event(
        ({ type, message }) => type === "message_end" && message.role === "custom" && pattern.test(message.content),
      ),
    record(each) {
      events.push(each);
      arrivals.emit("event");
    },
  };
}

/** The real pi CLI in RPC mode. `through` is a command that execs it. */
export async function startPi(home, { extensions = [ROOT], args = [], env = {}, through = [] } = {}) {
  const flags = [...args, ...extensions.flatMap((path) => ["-e", path])];
  const options = { cwd: home.cwd, env: { ...home.env, ...env } };
  const [program, ...words] = [...through, HOST.runtime, HOST.cli, "--mode", "rpc", ...flags];
  const child = spawn(program, words, options);
  const exited = once(child, "exit");
  let [stderr, unparsed, ids] = ["", "", 0];
  const gone = exited.then(() => Promise.reject(new Error(`pi exited: ${stderr}`)));
  gone.catch(() => {});

  async function send(command) {
    const [id, from] = [String(++ids), driver.events.length];
    child.stdin.write(`${JSON.stringify({ id, ...command })}\n`);
    return driver.event((event) => event.type === "response" && event.id === id, from);
  }
  async function prompt(message) {
    const { success, error } = await send({ type: "prompt", message, streamingBehavior: "followUp" });
    if (!success) throw new Error(error);
  }
  const driver = drive({ prompt, gone });
  child.stdin.on("error", () => {});
  child.stderr.on("data", (data) => (stderr += data));
  child.stdout.setEncoding("utf8").on("data", (data) => {
    const lines = (unparsed + data).split("\n");
    unparsed = lines.pop();
    for (const line of lines) if (line.startsWith("{")) driver.record(JSON.parse(line));
  });

  await send({ type: "get_state" });
  return {
    ...home,
    ...driver,
    child,
    exited,
    send,
    prompt,
    stderr: () => stderr,
    /** The next question to the user from event `from` on, with a way to answer it. */
    async asked(from = 0) {
      const question = await driver.event(
        ({ type, method }) => type === "extension_ui_request" && method === "select",
        from,
      );
      const answer = (value) =>
        child.stdin.write(`${JSON.stringify({ type: "extension_ui_response", id: question.id, value })}\n`);
      return { ...question, answer };
    },
    async quit() {
      child.stdin.end();
      const patience = setTimeout(() => child.kill("SIGKILL"), 20_000);
      await exited;
      clearTimeout(patience);
    },
  };
}
