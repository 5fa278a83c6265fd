import { expect, it, onTestFinished } from "vitest";
import {
  LIVE_STATUSES,
  MESSAGE_TYPE_PROCESS_UPDATE,
  ProcessController,
  createProcessTool,
  getProcessController,
} from "../sdk.ts";
import { scratchFolder } from "./helpers/children.ts";

async function outputOf(tool, manager, command) {
  onTestFinished(() => manager.cleanup());
  await tool.execute("1", { action: "start", name: "a", command, cwd: null });
  await expect.poll(() => manager.get("a").running).toBe(false);
  return tool.execute("2", { action: "output", id: "a" });
}

it("has the specified names", () => {
  const { name, label } = createProcessTool();
  expect([name, label, MESSAGE_TYPE_PROCESS_UPDATE]).toEqual(["process", "process", "ad-process:update"]);
  expect([...LIVE_STATUSES]).toEqual(["running", "terminating", "terminate_timeout"]);
});

it("keeps one controller a folder, which later options update", async () => {
  const cwd = scratchFolder();
  const tool = createProcessTool({ cwd, defaultTailLines: 2 });
  const controller = getProcessController(`${cwd}/.`, { getConfiguredShellPath: () => "/bin/sh" });
  expect(getProcessController(cwd)).toBe(controller);
  expect(getProcessController(scratchFolder())).not.toBe(controller);
  const { details } = await outputOf(tool, controller.getManager(), "echo dropped; echo $0; pwd");
  expect(details.output.stdout).toEqual(["/bin/sh", cwd]);
});

it("takes a controller and a cap on the text", async () => {
  const controller = new ProcessController();
  const { content } = await outputOf(
    createProcessTool({ controller, maxOutputLines: 6 }),
    controller.getManager(),
    "seq 50",
  );
  expect(content[0].text.split("\n").slice(1, -1)).toEqual(["stdout:", "48", "49", "50"]);
  expect(() => createProcessTool({ maxOutputLines: 0 })).toThrow(/maxOutputLines must be 1 or more/);
});
