import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { encode } from "../src/store/yaml/document.ts";
import type { Bench } from "./bench.ts";

export const DRIVER = "driver.cart@shop";
const STATUSES = ["todo", "in_progress", "review", "done"];

/** A Desk at `desk` with the tasks `bug-0`, `bug-1` and so on. */
export async function deskWithTasks(
  bench: Bench,
  desk: string,
  count: number,
  taskAt: (number: number) => object = mixedTask,
): Promise<void> {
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
  mkdirSync(folder, { recursive: true });
  for (let number = 0; number < count; number++) {
    writeFileSync(join(folder, `bug-${number}.yaml`), encode(taskAt(number)));
  }
}

export function plainTask(number: number) {
  return {
    title: `Fix bug ${number}`,
    status: "todo",
    coordinator: "main@shop",
    assignee: DRIVER,
    done_when: [{ text: "npm test passes" }],
  };
}

/** The tasks take the four statuses in turn. Some wait for another, and a few are blocked. */
export function mixedTask(number: number) {
  return {
    ...plainTask(number),
    status: STATUSES[number % STATUSES.length],
    ...(number > 3 && number % STATUSES.length === 0 && { depends_on: ["bug-3"] }),
    ...(number % 100 === 1 && { blocker: "Waiting for a password" }),
  };
}

/** The id of a different `todo` task for each round. */
export function todoTask(round: number): string {
  return `bug-${round * STATUSES.length}`;
}
