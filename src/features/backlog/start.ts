import { Refusal } from "../../base/refusal.ts";
import { plural } from "../../base/wording.ts";
import type { Context } from "../../engine/context.ts";
import { runState } from "../../engine/control.ts";
import { beginRun, driveRun, type HeldRun } from "../../engine/drive-run.ts";
import { listRuns, type Run, readRun, runLockFile, updateRun } from "../../engine/records/run.ts";
import { loadReports } from "../../engine/report.ts";
import { withMaxCost } from "../../engine/runs/raise-cost.ts";
import { acquireLock, type Lock, tryLock, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { Admission } from "./admission.ts";
import { BACKLOG_FLOW, backlogOptions, runFields } from "./options.ts";
import { type BacklogRow, reportIdle } from "./report.ts";
import { type BacklogRequest, planBacklog, rehearse } from "./start-plan.ts";
import { enterTasks } from "./survey.ts";

type Opening = { held: HeldRun } | { busy: Run } | { idle: BacklogRow[] };

/** A project has one backlog at a time: an interrupted one goes on, and a running one is waited for. */
export async function runBacklog(
  context: Context,
  desk: Store,
  request: BacklogRequest,
): Promise<BacklogRow[]> {
  const startLock = desk.local("locks", "backlogs", `${request.open.project.project}.start.lock`);

  for (;;) {
    const opening = await withLock(startLock, () => openBacklog(context, desk, request), context.signal);
    if ("idle" in opening) return opening.idle;
    if ("held" in opening) {
      announce(context, opening.held.run);
      return (await driveRun(context, desk, opening.held, request)).tasks ?? [];
    }
    await waitFor(context, desk, opening.busy, request);
  }
}

async function openBacklog(context: Context, desk: Store, request: BacklogRequest): Promise<Opening> {
  const { project } = request.open.project;
  const open = listRuns(desk).rows.findLast(
    (run) => run.flow === BACKLOG_FLOW && run.project === project && !run.end,
  );
  if (open) {
    const lock = runState(desk, open) === "elsewhere" ? undefined : tryLock(runLockFile(desk, open.id));
    if (!lock) return { busy: readRun(desk, open.id) };

    const held = await goOn(context, desk, open.id, lock, request);
    if (held) return { held };
  }

  const plan = await planBacklog(context, desk, request);
  if ("idle" in plan)
    return { idle: reportIdle(desk, plan.idle, await loadReports(context.registry), request.merge) };
  return { held: await beginRun(context, desk, plan.spec) };
}

/** Undefined if the backlog has ended meanwhile. */
async function goOn(
  context: Context,
  desk: Store,
  id: string,
  lock: Lock,
  request: BacklogRequest,
): Promise<HeldRun | undefined> {
  let held: HeldRun | undefined;
  try {
    const run = readRun(desk, id);
    if (!run.end) held = { run: await amend(context, desk, run, request), lock };
    return held;
  } finally {
    if (!held) lock.release();
  }
}

/** The new flags hold for the tasks that have not begun. Where the work lands cannot change half way. */
async function amend(context: Context, desk: Store, run: Run, request: BacklogRequest): Promise<Run> {
  const { id } = run;
  const earlier = backlogOptions(run);
  const { open, merge, watch, jobs = earlier.jobs, maxCost } = request;
  const flags = { ...earlier.flags, ...request.flags };

  const { base, remote } = await rehearse(context, desk, id, {
    ...request,
    flags: { target: earlier.base, ...flags },
  });
  if (merge !== earlier.merge || base !== earlier.base || remote !== earlier.remote) {
    const way = `${earlier.merge ? "with" : "without"} --merge${earlier.remote ? ", through pull requests" : ""}`;
    throw new Refusal("interrupted", `Backlog ${id} was interrupted. It runs from ${earlier.base}, ${way}.`, {
      hint: `Finish it with \`deskmoot resume ${id}\`, or end it with \`deskmoot resume ${id} abort\`.`,
    });
  }

  const options = { ...earlier, flags, watch, jobs };
  updateRun(desk, id, (current) => ({ ...current, ...runFields(options) }));
  if (maxCost !== undefined) withMaxCost(desk, id, maxCost);
  await enterTasks(desk, id, new Admission(context, desk, open, options));
  return readRun(desk, id);
}

async function waitFor(context: Context, desk: Store, run: Run, { detach }: BacklogRequest): Promise<void> {
  const isElsewhere = runState(desk, run) === "elsewhere";
  const message = `Backlog ${run.id} is under way${isElsewhere ? " on another machine" : ""}.`;

  // A watch never ends by itself, and a job may be what the backlog is waiting for.
  if (isElsewhere || detach || backlogOptions(run).watch || context.env.DESKMOOT_JOB) {
    throw new Refusal("running", message, {
      hint: `Follow it with \`deskmoot status\`, or stop it with \`deskmoot job cancel ${run.id}\`.`,
    });
  }
  context.note(`${message} This one begins when it has ended.`);
  (await acquireLock(runLockFile(desk, run.id), context.signal)).release();
}

function announce(context: Context, run: Run): void {
  const { entries, jobs, base, integration, watch } = backlogOptions(run);
  const count = new Set(entries.map(({ task }) => task)).size;
  const tasks = `${plural(count, "task")}${watch ? " and those to come" : ""}`;
  const target = integration ? `${integration} from ${base}` : base;
  context.note(`Backlog ${run.id}: ${tasks}, ${jobs} at a time, for ${target}.`);
}
