import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import type { Bench } from "./bench.ts";

export const DRIVER = "driver.cart@shop";
const STATUSES = ["todo", "in_progress", "review", "done"];

/** A Desk at `desk` whose tasks `bug-0`, `bug-1` and so on take the four statuses in turn. */
export async function deskWithTasks(bench: Bench, desk: string, count: number): Promise<void> {
  await bench.cli(["init", desk]);
  const seat = {
    address: DRIVER,
    role: "driver",
    project: "shop",
    worktree: bench.home,
    branch: "delivery/cart",
  };
  bench.write({
    [join(desk, "work/shop/project.yaml")]: dump({ project: "shop" }),
    [join(desk, "work/shop/seats/driver.cart/seat.yaml")]: dump(seat),
  });

  const folder = join(desk, "work/shop/tasks");
  mkdirSync(folder);
  for (let number = 0; number < count; number++) {
    const task = {
      title: `Fix bug ${number}`,
      status: STATUSES[number % STATUSES.length],
      coordinator: "main@shop",
      assignee: DRIVER,
      done_when: [{ text: "npm test passes" }],
      ...(number > 3 && number % STATUSES.length === 0 && { depends_on: ["bug-3"] }),
      ...(number % 100 === 1 && { blocker: "Waiting for a password" }),
    };
    writeFileSync(join(folder, `bug-${number}.yaml`), dump(task));
  }
}

/** The id of a different `todo` task for each round. */
export function todoTask(round: number): string {
  return `bug-${round * STATUSES.length}`;
}
