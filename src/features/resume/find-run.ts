import { Refusal, unlessRefused } from "../../base/refusal.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import { isRunByParent, runIdOf } from "../../engine/records/job.ts";
import { findRun, listRuns, type Run, type RunRow, readRun } from "../../engine/records/run.ts";
import { type RunState, runState } from "../../engine/runs/control.ts";
import { isHalted, taskMovedOn } from "../../engine/runs/state.ts";
import type { Store } from "../../store/store.ts";
import { REVERT_FLOW, revertMovedOn, revertsUnderWay } from "../revert/runs.ts";
import { type Asker, matchTask, taskOfWorktree } from "../tasks/find-task.ts";
import { taskRunOptionsOf } from "../tasks/flow/run-options.ts";
import { currentRuns, STAGES_FLOW } from "../workflows/flow/options.ts";

const LISTED_RUNS = 5;

/** What was typed, or else the whole name of the task that it begins or whose worktree the asker is in. */
export async function fullName(
  desk: Store,
  typed: string | undefined,
  asker: Asker,
): Promise<string | undefined> {
  if (typed !== undefined && unlessRefused(() => runNamed(desk, typed))) return typed;

  const task = await (typed === undefined ? taskOfWorktree(desk, asker) : matchTask(desk, typed, asker));
  return task ? taskName(task) : typed;
}

/** The run that a person means by a run's id, a job's id, a workflow's label or `<project>/<task>`. */
export function runNamed(desk: Store, name: string): Run {
  const byId = name.includes("/") ? undefined : findRun(desk, runIdOf(name));
  if (byId) return byId;

  const labelled = currentRuns(listRuns(desk).rows).filter(
    ({ workflow, outside }) => workflow === name && !outside,
  );
  const unfinished = labelled.findLast((run) => !run.end || isHalted(run));
  const byLabel = unfinished ?? labelled.at(-1);
  if (byLabel) return readRun(desk, byLabel.id);

  const [project, id] = name.split("/");
  if (!project || !id) {
    throw new Refusal("not-found", `There is no run, job or workflow ${name}.`, { hint: "deskmoot status" });
  }
  const task = readTask(desk, project, id);
  const revert = revertsUnderWay(desk, task).at(-1);
  if (revert) return readRun(desk, revert.id);

  const { run } = task;
  if (run) return readRun(desk, run.root);
  throw new Refusal("not-found", `Task ${name} has never been run.`, { hint: `deskmoot run --task ${name}` });
}

/** The run that a person means who names none: the only one that is in one of `states`. */
export function onlyRun(desk: Store, states: RunState[]): Run {
  const candidates = currentRuns(listRuns(desk).rows).filter(
    (run) =>
      !run.outside &&
      states.includes(runState(desk, run)) &&
      !refusalIfReplaced(desk, run) &&
      !isRunByParent(desk, run),
  );
  const [only, ...others] = candidates;
  if (!only) throw new Refusal("not-found", `No run is ${states.join(" or ")}.`, { hint: "deskmoot status" });
  if (others.length === 0) return readRun(desk, only.id);

  const latest = candidates.slice(-LISTED_RUNS).map(({ id, title }) => `${id} (${title})`);
  throw new Refusal("ambiguous", `${candidates.length} runs could be meant.`, {
    hint: `Name one after \`resume\`: ${latest.join(", ")}`,
  });
}

/** Why a run must not be taken up again, if its task or workflow has moved on without it. */
export function refusalIfReplaced(desk: Store, run: RunRow): Refusal | undefined {
  if (run.flow === STAGES_FLOW && !currentRuns(listRuns(desk).rows).some(({ id }) => id === run.id)) {
    return new Refusal("replaced", `Workflow ${run.workflow} was reset after run ${run.id}.`, {
      hint: `deskmoot resume ${run.workflow}`,
    });
  }

  if (run.flow === REVERT_FLOW) return revertMovedOn(desk, run);

  const holdsTask = run.task !== undefined && taskRunOptionsOf(readRun(desk, run.id)) !== undefined;
  return holdsTask ? taskMovedOn(desk, run) : undefined;
}
