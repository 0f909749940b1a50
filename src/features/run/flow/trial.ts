import * as v from "valibot";
import type { Obstacle } from "../../../desk/gate/obstacle.ts";
import { otherCommandsHint, type Script } from "../../../engine/flow.ts";
import { lastLines } from "../../../engine/programs/shell.ts";
import type { JobResult } from "../../../engine/records/job-schema.ts";
import type { End, Run } from "../../../engine/records/run.ts";
import type { TaskRunOptions } from "../../tasks/flow/run-options.ts";

export const TrialSchema = v.object({ commit: v.string(), checks: v.array(v.string()), timeout: v.string() });
export type Trial = v.InferOutput<typeof TrialSchema>;

/** How a lone check did on the base. It counts until a person resumes the run, who may have changed the machine. */
export interface BaseVerdict {
  commit: string;
  epoch: number;
  exit_status: number;
}

/** Before any agent is paid, sees that the setup and the checks can run on this machine. */
export function tryBase(script: Script, options: TaskRunOptions): BaseVerdict | undefined {
  const trial = trialOf(options);
  if (!trial) return undefined;

  const result = tryUntilRunnable(script, trial);
  if (!result) options.place.setup_may_fail = true;
  const exit_status = result?.check_status;
  return exit_status === undefined ? undefined : { commit: trial.commit, epoch: script.epoch, exit_status };
}

export function trialOf({ tries_base, place, timeout }: TaskRunOptions): Trial | undefined {
  return tries_base ? { commit: place.start, checks: place.checks, timeout } : undefined;
}

/** Gives nothing if a person said to go on regardless. */
export function tryUntilRunnable(
  script: Script,
  { commit, checks, timeout }: Trial,
): JobResult<"check"> | undefined {
  for (let number = 1; ; number++) {
    const { result } = script.job({
      key: `trial-${number}`,
      name: "try the base",
      action: "check",
      command: checks.join("; "),
      trial: checks,
      place: { kind: "commit", commit },
      timeout,
    });
    if (!result.obstacle) return result;

    script.ask(pauseOver(script.run, result.obstacle, result.output));
    if (script.lastVerb === "continue") return undefined;
  }
}

function pauseOver(run: Run, obstacle: Obstacle, output: string): End {
  const resume = `deskmoot resume ${run.id}`;
  const steps = [
    obstacle.hint ? `${obstacle.hint}\nThen: ${resume}` : `Mend that, then: ${resume}`,
    `Or go on regardless: ${resume} continue`,
    otherCommandsHint(run, "--setup or --check"),
  ];
  return {
    outcome: "paused",
    reason: `${obstacle.message} No agent has started.\n${lastLines(output)}`.trimEnd(),
    hint: steps.join("\n"),
  };
}
