import { Refusal } from "../../base/refusal.ts";
import { nextLine, paintState, type View } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { agentNames } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { jobId, readJobs } from "../../engine/records/job.ts";
import { agentResultOf, type Job, type JobState, jobsOf } from "../../engine/records/job-schema.ts";
import { listRuns, type Run, readRun } from "../../engine/records/run.ts";
import { describeUsage, totalUsage, type UsageTotal } from "../../engine/records/usage.ts";
import { type RunState, runState } from "../../engine/runs/control.ts";
import type { Store } from "../../store/store.ts";
import { findWorkflowFile, readDefinition } from "./definition/read.ts";
import { STAGES_FLOW, stagesOptions, UNSTARTED } from "./flow/options.ts";
import { jobSpecs } from "./flow/specs.ts";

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

/** How a workflow stands that has a file of this name, and has never been run. */
export function definedStatus(desk: Store, label: string, { cwd, env }: Context): WorkflowStatus {
  const file = findWorkflowFile(label, { cwd, desk });
  if (!file) throw unknownWorkflow(label);

  const { name, stages } = readDefinition(file, {
    cwd,
    desk,
    agents: agentNames(desk, env),
    inputs: undefined,
  });
  // Its runs have the label that is written in it, so nothing is known of them here.
  if (name !== label) throw unknownWorkflow(label, `deskmoot workflow status ${name}`);

  return {
    label,
    state: "defined",
    stages: stages.map((stage) => ({ name: stage.name, state: "waiting", job: null })),
    hint: `deskmoot workflow run ${label}`,
    usage: totalUsage([]),
  };
}

export function workflowSummary(status: WorkflowStatus, view: View): string {
  const { label, state, stages, root, branch, commit, reason, hint } = status;
  const usage = describeUsage(status.usage);
  const totals = [
    ...(branch && commit ? [["branch", `${branch} at ${short(commit)}`]] : []),
    ...(usage ? [["usage", usage]] : []),
  ];

  const sections = [
    [view.bold(paintState(state, view)), label, root && view.dim(root)].filter(Boolean).join("  "),
    view.columns(
      stages.map((stage) => stageRow(stage, view)),
      { indent: "  " },
    ),
    view.columns(totals),
    reason,
    nextLine(hint, view),
  ];
  return sections.filter(Boolean).join("\n");
}

function stageRow({ name, state, job, decision }: StageStatus, view: View): string[] {
  return [
    view.oneLine(name),
    paintState(state, view),
    view.dim(job ?? ""),
    decision?.replace("_", " ") ?? "",
  ];
}
