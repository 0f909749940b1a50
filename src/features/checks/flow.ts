import type { TaskChange } from "../../desk/tasks/changes.ts";
import type { Preparation } from "../../desk/tasks/schema.ts";
import type { DoneJob } from "../../engine/records/job-schema.ts";

/** Runs the commands in order, up to the first that is red. */
export function untilRed(
  commands: string[],
  run: (command: string, index: number) => DoneJob<"check">,
): DoneJob<"check">[] {
  const runs: DoneJob<"check">[] = [];
  for (const [index, command] of commands.entries()) {
    runs.push(run(command, index));
    if (runs.some(isRed)) break;
  }
  return runs;
}

export function isRed({ result }: DoneJob<"check">): boolean {
  return result.exit_status !== 0;
}

/** What the task keeps of these checks of `commit`. */
export function checkedChange(
  runs: DoneJob<"check">[],
  commit: string,
  preparation?: Preparation,
): Extract<TaskChange, { kind: "checked" }> {
  const checks = runs.map(({ id, command, result }) => ({
    command,
    commit,
    exit_status: result.exit_status,
    log: result.log,
    job: id,
    ...(preparation && { preparation }),
  }));
  return { kind: "checked", checks };
}
