import type { Context } from "../../engine/context.ts";
import { listRuns, type RunRow } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { type RunStanding, runStandingOf, type Sequel, taskOfRun } from "../history/run-standing.ts";
import { currentRuns, STAGES_FLOW } from "../workflows/flow/options.ts";
import { obstacleToLanding } from "./repository-concerns.ts";
import { nextCommand } from "./task-summary.ts";

export interface PresentRun extends RunStanding {
  /** The command that takes the run further, if it still waits for one. */
  next: string | null;
}

/** How a run stands now, which its task, its gate or a reset may have changed since it stopped. */
export async function presentRun(
  desk: Store,
  run: RunRow,
  { registry, env }: Pick<Context, "registry" | "env">,
): Promise<PresentRun> {
  const own = await runStandingOf(desk, registry, run);
  const after = (sequel: Sequel, next: string | null = null): PresentRun => ({
    ...own,
    standing: sequel.kind,
    sequel,
    next,
  });
  if (own.sequel) return after(own.sequel);

  const successor = run.flow === STAGES_FLOW ? runAfterReset(desk, run) : undefined;
  if (successor)
    return after({ kind: "replaced", text: `The workflow was reset, and goes on as ${successor}.` });

  // Such a run's hint only says where to read the verdict, which is here already.
  if (own.state === "done" && own.verdict && !run.task) return { ...own, next: null };

  const next = nextCommand(run, own.state);
  const task = own.state === "ready" ? taskOfRun(desk, run) : undefined;
  const obstacle = task && (await obstacleToLanding(desk, task, next, env));
  if (obstacle) return after({ kind: "shut", text: obstacle.message }, obstacle.hint);
  return { ...own, next: next ?? null };
}

function runAfterReset(desk: Store, { id, workflow }: RunRow): string | undefined {
  const current = currentRuns(listRuns(desk).rows).find(
    (run) => run.flow === STAGES_FLOW && run.workflow === workflow,
  );
  return current?.id === id ? undefined : current?.id;
}
