import { join } from "node:path";
import type { Bench } from "../bench.ts";
import { deskWithTasks, plainTask } from "../tasks.ts";
import { dependsOnPrevious, type Filling, folderName, type Tracker } from "./tracker.ts";

export async function deskmoot(bench: Bench, filling: Filling): Promise<Tracker> {
  const cwd = join(bench.root, folderName("deskmoot", filling));
  await deskWithTasks(bench, cwd, filling.count, (index) => ({
    ...plainTask(index + 1),
    ...(dependsOnPrevious(filling, index) && { depends_on: [`bug-${index - 1}`] }),
  }));
  const main = { address: "main@shop", role: "main", project: "shop", worktree: cwd, branch: "main" };
  bench.write({ [join(cwd, "work/shop/seats/main/seat.yaml")]: JSON.stringify(main) });

  // Started as a shell would, through its first line.
  const task = [bench.program(), "task"];
  const id = (number: number) => ["shop", `bug-${number - 1}`];
  const brief = ["--coordinator", "main@shop", "--done-when", "npm test passes"];
  return {
    name: "Deskmoot",
    cwd,
    list: () => [...task, "list"],
    view: (number) => [...task, "open", ...id(number)],
    retitle: (number, title) => [...task, "amend", ...id(number), "--title", title],
    add: (number, title) => [...task, "add", ...id(number), "--title", title, ...brief],
  };
}
