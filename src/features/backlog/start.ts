import { slug } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { plural } from "../../base/wording.ts";
import type { TaskRun } from "../../desk/tasks/schema.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { DEFAULT_PARALLEL } from "../../engine/flow.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import {
  listRuns,
  newRunId,
  type Run,
  type RunSpec,
  readRun,
  runLockFile,
  type Site,
  updateRun,
} from "../../engine/records/run.ts";
import { loadReports } from "../../engine/report.ts";
import { beginRun, driveRun, type HeldRun } from "../../engine/runner/drive-run.ts";
import { runState } from "../../engine/runs/control.ts";
import { withMaxCost } from "../../engine/runs/cost-bound.ts";
import { branchTip } from "../../git/repository.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { acquireLock, type Lock, tryLock, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { trialOf } from "../run/flow/trial.ts";
import { planTaskRun } from "../run/plan-run.ts";
import { announcePolicy } from "../run/start.ts";
import { draftTask } from "../tasks/open-task.ts";
import { Admission } from "./admission.ts";
import {
  BACKLOG_FLOW,
  type BacklogEntry,
  type BacklogOptions,
  backlogOptions,
  runFields,
} from "./flow/options.ts";
import { type BacklogRow, reportIdle } from "./report.ts";
import { furtherEntries } from "./selection.ts";
import { enterTasks } from "./survey.ts";

const STREAM_LENGTH = 40;

interface BacklogRequest {
  open: OpenProject;
  flags: Partial<TaskRun>;
  merge: boolean;
  watch: boolean;
  detach: boolean;
  jobs?: number;
  maxCost?: number;
  workflow?: string;
}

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

  const { rows, faults } = listTasks(desk, project);
  warnOfFaults(context, faults);
  const entries = furtherEntries(rows, [], () => "over");
  if (entries.length === 0 && !request.watch) {
    return { idle: reportIdle(desk, rows, await loadReports(context.registry), request.merge) };
  }
  return { held: await beginRun(context, desk, await planBacklog(context, desk, request, entries)) };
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

  const { base, remote } = await planSampleTask(context, desk, id, {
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

async function planBacklog(
  context: Context,
  desk: Store,
  request: BacklogRequest,
  entries: BacklogEntry[],
): Promise<RunSpec> {
  const { open, flags, merge, watch, workflow, jobs = DEFAULT_PARALLEL } = request;
  const { project } = open.project;
  const id = newRunId();
  const { base, remote, trial, site } = await planSampleTask(context, desk, id, request);
  const stream = `${slug(workflow ?? "", "backlog", STREAM_LENGTH)}-${id.slice(-6)}`;
  // Git cannot have a branch and a folder of branches under one name.
  const prefix = (await branchTip(open.project.repository, "integration")) ? "integration-" : "integration/";
  const integration = merge || remote ? undefined : prefix + stream;
  const { checkout } = open.repository;
  const options: BacklogOptions = {
    checkout,
    base,
    integration,
    remote,
    merge,
    watch,
    jobs,
    flags,
    trial,
    entries,
  };

  const title = `The backlog of ${project}`;
  return {
    id,
    flow: BACKLOG_FLOW,
    title,
    project,
    workflow,
    site: trial && site,
    max_cost: request.maxCost,
    ...runFields(options),
  };
}

/** Plans a task that is never made, so that what would fail every task is refused once, before any begins. */
async function planSampleTask(
  context: Context,
  desk: Store,
  runId: string,
  { open, flags, merge }: BacklogRequest,
): Promise<Pick<BacklogOptions, "base" | "remote" | "trial"> & { site: Site }> {
  const task = draftTask(open.project.project, runId, "Backlog", []);
  const request = { runId, open, task, isDraft: true, flags, merge };
  const plan = await planTaskRun(desk, request, context);
  await announcePolicy(desk, plan, request, context);

  const { land, landing, site } = plan.policy;
  const { options } = plan.spec;
  return {
    base: options.place.target,
    remote: land === "pr" ? landing.remote : undefined,
    trial: trialOf(options),
    site,
  };
}
