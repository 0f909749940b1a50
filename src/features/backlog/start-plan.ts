import { slug } from "../../base/names.ts";
import type { TaskRun } from "../../desk/tasks/schema.ts";
import { listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { DEFAULT_PARALLEL } from "../../engine/flow-options.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { newRunId, type RunSpec, type Site } from "../../engine/records/run.ts";
import { branchTip } from "../../git/repository.ts";
import { warnOfFaults } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { trialOf } from "../run/flow/trial.ts";
import { planTaskRun } from "../run/plan-run.ts";
import { announcePolicy } from "../run/start.ts";
import { draftTask } from "../tasks/task-branch.ts";
import { BACKLOG_FLOW, type BacklogOptions, runFields } from "./options.ts";
import { furtherEntries } from "./selection.ts";

const STREAM_LENGTH = 40;

export interface BacklogRequest {
  open: OpenProject;
  flags: Partial<TaskRun>;
  merge: boolean;
  watch: boolean;
  detach: boolean;
  jobs?: number;
  maxCost?: number;
  workflow?: string;
}

/** A new backlog, or only the project's tasks if there is nothing to do. */
export async function planBacklog(
  context: Context,
  desk: Store,
  request: BacklogRequest,
): Promise<{ spec: RunSpec } | { idle: TaskRow[] }> {
  const { open, flags, merge, watch, workflow, jobs = DEFAULT_PARALLEL } = request;
  const { project } = open.project;
  const { rows, faults } = listTasks(desk, project);
  warnOfFaults(context, faults);

  const entries = furtherEntries(rows, [], () => "over");
  if (entries.length === 0 && !watch) return { idle: rows };

  const id = newRunId();
  const { base, remote, trial, site } = await rehearse(context, desk, id, request);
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
    spec: {
      id,
      flow: BACKLOG_FLOW,
      title,
      project,
      workflow,
      site: trial && site,
      max_cost: request.maxCost,
      ...runFields(options),
    },
  };
}

/** Plans a task that is never made, so that what would fail every task is refused once, before any begins. */
export async function rehearse(
  context: Context,
  desk: Store,
  root: string,
  { open, flags, merge }: BacklogRequest,
): Promise<Pick<BacklogOptions, "base" | "remote" | "trial"> & { site: Site }> {
  const task = draftTask(open.project.project, root, "Backlog", []);
  const request = { runId: root, open, task, isDraft: true, flags, merge };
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
