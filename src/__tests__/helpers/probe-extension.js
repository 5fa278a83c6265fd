/** A sign that pi has started, and commands for what RPC mode has no command for. `/back N` goes to the Nth answer. */
export default function probe(pi) {
  pi.on("session_start", (_event, ctx) => ctx.ui.notify("probe is up"));
  pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("back", {
    handler(count, ctx) {
      const answers = ctx.sessionManager.getBranch().filter(({ message }) => message?.stopReason === "stop");
      return ctx.navigateTree(answers[Number(count) - 1].id);
    },
  });
  pi.registerCommand("crash", {
    async handler() {
      setImmediate(() => {
        throw new Error("A crash on purpose");
      });
    },
  });
}
