/** A sign that pi has started, and commands for what RPC mode has no command for. */
export default function probe(pi) {
  pi.on("session_start", (_event, ctx) => ctx.ui.notify("probe is up"));
  pi.registerCommand("again", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("crash", {
    async handler() {
      setImmediate(() => {
        throw new Error("A crash on purpose");
      });
    },
  });
}
