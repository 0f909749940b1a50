import type { TaskChange } from "../../desk/tasks/changes.ts";
import type { Preparation } from "../../desk/tasks/schema.ts";
import type { Script } from "../../engine/flow.ts";
import type { DoneJob, JobSpec } from "../../engine/records/job-schema.ts";

/** What a flow checks its commits with. */
export interface CheckSetting {
  checks: string[];
  /** Takes the place of the run's `setup`. */
  setup?: string[] | undefined;
  timeout: string;
  /** Checks that ran before, and need not run again if they were green. */
  checked?: DoneJob<"check">[];
}

export function checkJob(
  script: Script,
  { checks, setup, timeout }: CheckSetting,
  index: number,
  commit: string,
): JobSpec<"check"> {
  return {
    key: keyOfTry(script, `check${index + 1}-${commit.slice(0, 10)}`),
    name: "check",
    action: "check",
    command: checks[index] ?? "",
    setup,
    place: { kind: "commit", commit },
    timeout,
  };
}

export function earlierPass(
  { checks, checked }: CheckSetting,
  index: number,
  commit: string,
): DoneJob<"check"> | undefined {
  return checked?.find((job) => job.command === checks[index] && job.place.commit === commit && !isRed(job));
}

/** A person who resumes a run may have changed the machine, so the job runs again then. */
export function keyOfTry({ epoch }: Script, key: string): string {
  return epoch > 0 ? `${key}-${epoch}` : key;
}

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
