// A program that embeds the packed tool. It ends with a process still running, which must not hold it up.
import { createProcessTool, getProcessController } from "pi-processes/sdk";

const [agentCore, completionsApi, baseUrl] = process.argv.slice(2);
const { Agent } = await import(agentCore);
const api = await import(completionsApi);

const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const limits = { contextWindow: 100_000, maxTokens: 1000 };
const model = { id: "script", api: "openai-completions", provider: "local", baseUrl, input: ["text"], cost, ...limits };
const agent = new Agent({
  initialState: { model, tools: [createProcessTool({ defaultTailLines: 2 })] },
  streamFn: api.streamSimple ?? api.streamSimpleOpenAICompletions,
  getApiKey: () => "none",
});
const call = (args) => agent.prompt(`CALL ${JSON.stringify([["process", args]])}`);

const manager = getProcessController(process.cwd()).getManager();
const events = [];
const ended = new Promise((resolve) => {
  const unsubscribe = manager.onEvent(({ type }) => {
    if (type !== "processes_changed") events.push(type);
    if (type === "process_ended") resolve(unsubscribe());
  });
});
await call({ action: "start", name: "count", command: "seq 5" });
await ended;
await call({ action: "output", id: "count" });

const results = agent.state.messages.filter(({ role }) => role === "toolResult").map(({ details }) => details);
const left = await manager.start("left", "exec sleep 120", ".");
console.log(JSON.stringify({ results, events, leftPid: left.pid }));
