import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { requireProgram } from "../programs.ts";
import { dependsOnPrevious, type Filling, folderName, type Tracker } from "./tracker.ts";

export const taskwarriorProgram = () => requireProgram("task", { debian: "taskwarrior", homebrew: "task" });

/** It has no field for an assignee or a criterion, so its tasks are a little smaller than the others'. */
export function taskwarrior(bench: Bench, filling: Filling): Tracker {
  const cwd = join(bench.root, folderName("taskwarrior", filling));
  const uuids = Array.from({ length: filling.count }, () => randomUUID());
  const tasks = uuids.map((uuid, index) => ({
    uuid,
    description: `Fix bug ${index + 1}`,
    project: "shop",
    status: "pending",
    entry: "20260101T000000Z",
    ...(dependsOnPrevious(filling, index) && { depends: [uuids[index - 1]] }),
  }));
  bench.write({
    [join(cwd, "taskrc")]: `data.location=${cwd}\n`,
    [join(cwd, "tasks.json")]: JSON.stringify(tasks),
  });

  const task = [taskwarriorProgram(), `rc:${join(cwd, "taskrc")}`];
  bench.time([...task, "import", "tasks.json"], cwd);
  return {
    name: "Taskwarrior",
    cwd,
    list: () => [...task, "list"],
    view: (number) => [...task, `${number}`, "information"],
    retitle: (number, title) => [...task, `${number}`, "modify", title],
    add: (_number, title) => [...task, "add", "project:shop", title],
  };
}
