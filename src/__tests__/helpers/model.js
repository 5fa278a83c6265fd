import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");

/** The prompt that makes the scripted model call these tools, each given as [name, arguments]. */
export const script = (...calls) => `CALL ${JSON.stringify(calls)}`;

/** A model on loopback that answers a `script` with its tool calls, and anything else with "ok". */
export async function startModel() {
  const requests = [];
  let hold;
  let callIds = 0;
  let wakeCalls = [];

  async function answer(request, response) {
    const body = await json(request);
    const fresh = body.messages.slice(body.messages.findLastIndex(({ role }) => role === "assistant") + 1);
    const said = fresh.filter(({ role }) => role === "user").map(({ content }) => textOf(content));
    const prompt = said.findLast((text) => /^(CALL|SAY) /.test(text));
    const notices = said.filter((text) => !/^(CALL|SAY) /.test(text));
    const isSummary = !body.tools?.length;
    const woken = !isSummary && !prompt && !fresh.some(({ role }) => role === "tool");
    const entry = { body, isSummary, woken, notices: isSummary ? [] : notices };
    requests.push(entry);

    if (hold?.matches(entry)) {
      const { arrive, released } = hold;
      hold = undefined;
      arrive();
      if ((await released) === "fail") return response.writeHead(400).end("{}");
    }
    const calls = prompt?.startsWith("CALL ") ? JSON.parse(prompt.slice(5)) : woken ? wakeCalls : [];
    const tool_calls = calls.map(([name, args = {}], index) => ({
      index,
      id: `call_${++callIds}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    const choices = [
      { delta: { role: "assistant", ...(calls.length ? { tool_calls } : { content: "ok" }) } },
      { delta: {}, finish_reason: calls.length ? "tool_calls" : "stop" },
    ];
    const events = choices.map((choice) => JSON.stringify({ id: "r", choices: [{ index: 0, ...choice }] }));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end([...events, "[DONE]"].map((event) => `data: ${event}\n\n`).join(""));
  }

  // A request that pi gives up half way is no fault.
  const server = createServer((request, response) => answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    requests,
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    /** What the model was told in each request that no prompt and no tool result caused. */
    wakes: () => requests.filter(({ woken }) => woken).map(({ notices }) => notices.join("\n")),
    /** Every message that the model got from the extension. */
    notices: () => requests.flatMap(({ notices }) => notices),
    /** From now on it answers an alert with these tool calls. */
    whenWoken: (...calls) => (wakeCalls = calls),
    /** Keeps the next matching request unanswered until `release()`, or fails it with `release("fail")`. */
    hold(matches = () => true) {
      let arrive, release;
      const arrived = new Promise((resolve) => (arrive = resolve));
      hold = { matches, arrive, released: new Promise((resolve) => (release = resolve)) };
      return { arrived, release };
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
