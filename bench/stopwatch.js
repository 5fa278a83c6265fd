/** An extension that adds to each tool result how long the call took. */
export default function stopwatch(pi) {
  const startedAt = new Map();
  pi.on("tool_call", ({ toolCallId }) => void startedAt.set(toolCallId, performance.now()));
  pi.on("tool_result", ({ toolCallId, details }) => ({
    details: { ...details, stopwatchMs: performance.now() - startedAt.get(toolCallId) },
  }));
}
