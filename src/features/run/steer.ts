import { UsageError } from "../../base/refusal.ts";
import { type Task, taskName, updateTask } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import { isForeign, type Run, readRun, withRunLock } from "../../engine/records/run.ts";
import { loadReports, type RunReport } from "../../engine/report.ts";
import { isHalted, lastRunOf } from "../../engine/runs/state.ts";
import { hasWorkUnderWay } from "../../engine/workspaces/activity.ts";
import type { Store } from "../../store/store.ts";
import {
  attachmentsOf,
  keepAttachments,
  readAttachments,
  requireNoAttachments,
} from "../tasks/attachments.ts";
import { briefOf, feedbackWith, withAttachments } from "../tasks/flow/brief.ts";
import { taskRunOptionsOf } from "../tasks/flow/run-options.ts";
import { amendmentTo } from "../tasks/flow/steering.ts";
import { openTask } from "../tasks/open-task.ts";
import { passOn, takesSteering } from "../tasks/steering.ts";
import { warnOfUnseenFiles } from "../tasks/unseen-files.ts";

declare module "../../engine/report.ts" {
  interface RunReport {
    /** The words that this call passed on to a run at work. It started nothing. */
    steered?: { id: string; text: string };
  }
}

type TaskName = Pick<Task, "project" | "id">;

interface SteeringRequest {
  task: TaskName;
  text?: string;
  attach?: string[];
  repo?: string;
  /** The flags that were given and that only a new run could obey. */
  startFlags?: string[];
}

/** Passes words and files to the run that is at work on a task. Gives nothing if there is none, or nothing to pass. */
export async function steerTask(context: Context, given: SteeringRequest): Promise<RunReport | undefined> {
  const { attach = [], startFlags = [] } = given;
  if (!given.text?.trim() && attach.length === 0) return undefined;

  const desk = await context.desk();
  const { task } = await openTask(desk, given, context);
  const run = steerableRunOf(desk, task);
  if (!run || !hasWorkUnderWay(desk, run)) return undefined;
  if (startFlags.length > 0) {
    throw new UsageError(
      `Task ${taskName(task)} is being run, so it takes feedback and --attach, but not ${startFlags.join(" or ")}.`,
      { hint: `Repeat the command without that, or first stop the run: deskmoot job cancel ${run.id}` },
    );
  }

  const files = readAttachments(context.cwd, attach, task.attachments);
  if (run.queue !== undefined) requireNoAttachments(attachmentsOf(files));
  keepAttachments(desk, files, run.site, context.env);
  const attachments = attachmentsOf(files);
  const commit = taskRunOptionsOf(run)?.place.start;
  await warnOfUnseenFiles(context, given.text, { attached: attach, site: run.site, commit });

  const text = feedbackWith(given.text, attachments) ?? "";
  const id = withRunLock(desk, run.id, () =>
    readRun(desk, run.id).end ? undefined : passOn(desk, run.id, { text, attachments }),
  );
  // It ended meanwhile, so the words are feedback for the next run.
  if (id === undefined) return undefined;

  const withheld = await readsIgnoredFile(context);
  if (attachments || withheld) {
    updateTask(desk, task.project, task.id, (current) => ({
      ...current,
      withheld: withheld ?? current.withheld,
      attachments: attachments ? withAttachments(current.attachments, attachments) : current.attachments,
    }));
  }
  return { ...(await loadReports(context.registry))(desk, run), steered: { id, text } };
}

/** Saves an amended task. A run that may yet go on is told of a new brief, and `steered` names it. */
export function amendAndSteer(
  desk: Store,
  before: Task,
  amended: (task: Task) => Task,
): Task & { steered?: string } {
  const run = steerableRunOf(desk, before);
  if (!run) return updateTask(desk, before.project, before.id, amended);

  let steered: string | undefined;
  // The run is told first, so a gate that sees the new brief also finds that the driver must hear it.
  const saved = withRunLock(desk, run.id, () =>
    updateTask(desk, before.project, before.id, (current) => {
      const task = amended(current);
      const words = amendmentTo(briefOf(task));
      if (mayGoOn(readRun(desk, run.id)) && words.text !== amendmentTo(briefOf(current)).text) {
        passOn(desk, run.id, words);
        steered = run.id;
      }
      return task;
    }),
  );
  return { ...saved, steered };
}

function steerableRunOf(desk: Store, task: Task): Run | undefined {
  const run = lastRunOf(desk, task);
  return run && takesSteering(run) && !isForeign(desk, run) ? run : undefined;
}

function mayGoOn(run: Run): boolean {
  return !run.end || isHalted(run);
}
