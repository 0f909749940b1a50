import { join, sep } from "node:path";
import { firstFew } from "../../base/wording.ts";
import { recordFoldersIn } from "../../desk/locate.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { cancelRun } from "../../engine/control.ts";
import type { HeldRun } from "../../engine/drive-run.ts";
import { beginRun } from "../../engine/drive-run.ts";
import type { RunSpec } from "../../engine/records/run.ts";
import { runLockFile } from "../../engine/records/run.ts";
import { requireSandboxFor } from "../../engine/require-sandbox.ts";
import { lastRunOf, stillRunning } from "../../engine/runs/state.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { announceChoice } from "../../integrations/jev/agent-choice.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRunPlan, TaskRunRequest } from "./plan-run.ts";

export function announceTaskRun(
  desk: Store,
  plan: TaskRunPlan,
  request: TaskRunRequest,
  context: Context,
): Promise<void> {
  const { project, task, options } = plan.spec;
  context.note(`Task ${project}/${task}, on ${options.place.branch} from ${options.place.target}.`);
  if (options.merge && !request.flags.merge) {
    context.note("An earlier --merge holds, so it lands once it has passed. --no-merge takes that back.");
  }
  announceChoice(context, "Driver", options.choice);
  return announcePolicy(desk, plan, request, context);
}

export async function announcePolicy(
  desk: Store,
  { spec, policy }: TaskRunPlan,
  request: TaskRunRequest,
  context: Context,
): Promise<void> {
  const { site, checks, inferred } = policy;
  const { target } = spec.options.place;
  const found = (isInferred: boolean): string => (isInferred ? " (found in the repository)" : "");

  if (site.folder) context.note(`Folder: ${site.folder}, where setup and checks run`);
  if (site.setup.length > 0) context.note(`Setup: ${site.setup.join("; ")}${found(inferred.setup)}`);
  context.note(`Check: ${checks.join("; ")}${found(inferred.check)}`);

  const uncommitted = request.isDraft ? await usersChanges(desk, site.checkout) : [];
  if (uncommitted.length === 0) return;
  context.warn(
    `Your uncommitted changes are not included (${firstFew(uncommitted, 3)}): the work starts from the tip of ${target}.`,
  );
}

/** The records of a Desk that lies inside the checkout are not the user's work. */
async function usersChanges(desk: Store, checkout: string): Promise<string[]> {
  const records = recordFoldersIn(desk).map((folder) => folder + sep);
  const isRecord = (path: string): boolean =>
    records.some((folder) => join(checkout, path).startsWith(folder));
  return (await uncommittedPaths(checkout)).filter((path) => !isRecord(path));
}

/** Begins a run in place of the task's last one, which cannot be resumed meanwhile. */
export async function replaceRun(context: Context, desk: Store, task: Task, spec: RunSpec): Promise<HeldRun> {
  const last = lastRunOf(desk, task);
  if (!last) return beginRun(context, desk, spec);

  const lock = tryLock(runLockFile(desk, last.id));
  if (!lock) throw stillRunning(task, last.id);
  try {
    await requireSandboxFor(context, desk, spec);
    await cancelRun(desk, last.id, `Run ${spec.id} took the task over.`);
    return await beginRun(context, desk, spec);
  } finally {
    lock.release();
  }
}
