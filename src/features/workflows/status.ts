import { Refusal } from "../../base/refusal.ts";
import { type RunState, runState } from "../../engine/control.ts";
import { jobId, readJobs } from "../../engine/records/job.ts";
import { agentResultOf, type Job, type JobState, jobsOf } from "../../engine/records/job-schema.ts";
import { listRuns, type Run, readRun } from "../../engine/records/run.ts";
import { totalUsage, type UsageTotal } from "../../engine/records/usage.ts";
import type { Store } from "../../store/store.ts";
import { STAGES_FLOW, stagesOptions, UNSTARTED } from "./options.ts";
import { jobSpecs } from "./specs.ts";

export interface StageStatus {
  name: string;
  state: JobState;
  /** Null while the workflow is only defined. */
  job: string | null;
  /** The agent's own, if its answer had one. */
  decision?: string;
}

export interface WorkflowStatus {
  label: string;
  /** `defined` is the state before the first run, and after a reset. */
  state: RunState | "defined";
  stages: StageStatus[];
  /** Absent until it is first run. */
  root?: string;
  /** The code of all stages, once every one is done. */
  branch?: string;
  commit?: string;
  reason?: string;
  /** What to do next. */
  hint?: string;
  usage: UsageTotal;
}

/** The label's run. Those that a reset left behind are older. */
export function findWorkflowRun(desk: Store, label: string): Run | undefined {
  const { rows, faults } = listRuns(desk);
  const row = rows.findLast(({ flow, workflow }) => flow === STAGES_FLOW && workflow === label);
  if (row) return readRun(desk, row.id);

  // The unreadable run may be this label's, and a second one would repeat its stages.
  for (const { file } of faults) readRun(desk, file.replace(/^.*\/|\.yaml$/g, ""));
  return undefined;
}

export function unknownWorkflow(label: string, hint = "deskmoot workflow list"): Refusal {
  return new Refusal("not-found", `No workflow with stages has been run as ${label}.`, { hint });
}

export function workflowStatus(desk: Store, label: string): WorkflowStatus | undefined {
  const run = findWorkflowRun(desk, label);
  return run && statusOfRun(desk, run);
}

export function statusOfRun(desk: Store, run: Run): WorkflowStatus {
  const { stages } = stagesOptions(run);
  const jobs = new Map(readJobs(desk, run.id).map((job) => [job.id, job]));
  const jobWith = (key: string): Job | undefined => jobs.get(jobId(run.id, key));

  const label = run.workflow ?? run.id;
  const state = run.end?.question === UNSTARTED ? "defined" : runState(desk, run);

  return {
    label,
    state,
    stages: stages.map(({ name, key }) => {
      const job = jobWith(key);
      return {
        name,
        state: job?.state ?? "waiting",
        job: job?.id ?? null,
        decision: job && agentResultOf(job)?.decision,
      };
    }),
    root: run.id,
    ...deliveredBranch(desk, run, [...jobs.values()]),
    reason: run.end?.reason,
    hint: run.end ? run.end.hint : hintWhileOpen(label, state),
    usage: totalUsage(jobs.values()),
  };
}

export function deliveredBranch(
  _desk: Store,
  run: Run,
  jobs: Job[],
): Pick<WorkflowStatus, "branch" | "commit"> {
  const combined = jobsOf("combine", jobs);
  if (run.end?.outcome !== "done" || combined.length === 0) return {};

  const [last] = jobsOf("combine", jobSpecs(run, stagesOptions(run)));
  const job = last && combined.find(({ id }) => id === jobId(run.id, last.key));
  return { branch: job?.code?.write?.branch, commit: job?.result?.delivery?.commit };
}

function hintWhileOpen(label: string, state: WorkflowStatus["state"]): string {
  if (state === "queued") return "deskmoot worker --until-idle";
  return state === "interrupted"
    ? `deskmoot resume ${label}`
    : `deskmoot events --follow --workflow ${label}`;
}
