import { Refusal } from "../../base/refusal.ts";
import { DEFAULT_PARALLEL } from "../../engine/flow.ts";
import { isAgentJob } from "../../engine/records/agent-job.ts";
import { jobId, readJobs, updateJob } from "../../engine/records/job.ts";
import type { JobRecord, JobSpec } from "../../engine/records/job-schema.ts";
import { type Run, type RunSpec, requireOwn, updateRun } from "../../engine/records/run.ts";
import { cancelJob, reopenRun } from "../../engine/runs/control.ts";
import type { AgentChoice } from "../../integrations/jev/flow.ts";
import type { Store } from "../../store/store.ts";
import type { Definition } from "./definition/schema.ts";
import { STAGES_FLOW, type StagesOptions, stagesOptions } from "./flow/options.ts";
import { jobSpecs, plannedJobIds } from "./flow/specs.ts";
import { keyStages } from "./keys.ts";
import type { WorkflowSetting } from "./setting.ts";

interface WorkflowRequest {
  definition: Definition;
  setting: WorkflowSetting;
  label: string;
  jobs?: number;
  board?: boolean;
  maxCost?: number;
  inputs?: Record<string, string>;
  /** By stage name. */
  choices?: Map<string, AgentChoice>;
  /** The names of the stages to redo although they have not changed. */
  outdated?: Set<string>;
}

/** The run that a request makes, or makes of the label's `earlier` one. */
export function plannedRun(id: string, request: WorkflowRequest, earlier?: Run): RunSpec {
  const { definition, label, inputs } = request;
  const { project, site, checks: _, ...location } = request.setting;
  const before = earlier && stagesOptions(earlier);
  const revision = (before?.revision ?? 0) + 1;
  const stages = keyStages(definition, before?.stages ?? [], revision, request.outdated).map((stage) => ({
    ...stage,
    choice: request.choices?.get(stage.name) ?? stage.choice,
  }));
  const options: StagesOptions = { file: definition.file, inputs, revision, ...location, stages };

  return {
    id,
    flow: STAGES_FLOW,
    title: definition.name,
    workflow: label,
    description: definition.description,
    project,
    site,
    parallel: request.jobs ?? earlier?.parallel ?? DEFAULT_PARALLEL,
    max_cost: request.maxCost ?? earlier?.max_cost,
    board: request.board || undefined,
    options,
  };
}

/** Gives an idle run its new plan, and opens it. The caller holds its lock. */
export async function reviseRun(desk: Store, earlier: Run, request: WorkflowRequest): Promise<Run> {
  requireOwn(desk, earlier);
  const jobs = readJobs(desk, earlier.id);
  const setting = jobs.length > 0 ? continuedSetting(earlier, request) : request.setting;
  const plan = plannedRun(earlier.id, { ...request, setting }, earlier);
  const revised = { ...earlier, ...plan };
  const planned = new Set(plannedJobIds(revised, stagesOptions(revised)));

  // Dropped jobs go first: after a kill, none of them can run beside the new plan.
  for (const job of jobs) {
    if (job.state !== "done" && !job.superseded && !planned.has(job.id)) await supersede(desk, job.id);
  }
  const run = updateRun(desk, earlier.id, (current) => ({ ...current, ...plan }));

  const specs = new Map(jobSpecs(run, stagesOptions(run)).map((spec) => [jobId(run.id, spec.key), spec]));
  for (const job of jobs) {
    const spec = specs.get(job.id);
    if (!spec || job.state === "done") continue;

    refresh(desk, job, spec);
    if (request.choices?.has(job.name) && isAgentJob(spec))
      updateJob(desk, job.id, (stored) => ({ ...stored, agent: spec.agent }));
  }
  return reopenRun(desk, run, undefined, { approve: false });
}

/** Stages that were done in one repository or folder say nothing of another. */
function continuedSetting(earlier: Run, { setting, label }: WorkflowRequest): WorkflowSetting {
  const { folder } = stagesOptions(earlier);
  const sameCheckout = earlier.site !== undefined && earlier.site.checkout === setting.site?.checkout;
  const gainsRepository = earlier.site === undefined && folder === setting.folder;
  if (sameCheckout || gainsRepository) return { ...setting, folder };

  const home = earlier.site?.checkout ?? folder;
  throw new Refusal("label-taken", `Workflow ${label} was run in ${home}, and continues only there.`, {
    hint: `Give this run its own --label, or start over: deskmoot workflow reset ${label}`,
  });
}

async function supersede(desk: Store, id: string): Promise<void> {
  updateJob(desk, id, (job) => ({ ...job, superseded: true }));
  await cancelJob(desk, id).catch((error: unknown) => {
    if (!(error instanceof Refusal && error.code === "finished")) throw error;
  });
}

/** What is still to be done starts from today's commit, under today's policy and runner. */
function refresh(desk: Store, job: JobRecord, spec: JobSpec): void {
  const { board, code, place, prompt } = spec;
  const allow = isAgentJob(spec) ? spec.allow : undefined;
  const current = {
    board,
    code,
    allow,
    prompt,
    place: code && job.place?.kind !== "folder" ? job.place : place,
    superseded: undefined,
  };
  const differs = Object.entries(current).some(
    ([field, value]) => JSON.stringify(value) !== JSON.stringify(job[field]),
  );
  if (differs) updateJob(desk, job.id, (stored) => ({ ...stored, ...current }));
}
