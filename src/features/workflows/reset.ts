import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { commitDesk } from "../../desk/history.ts";
import type { Context } from "../../engine/context.ts";
import { addJob, jobId, readJobs } from "../../engine/records/job.ts";
import { isJobOf } from "../../engine/records/job-schema.ts";
import { createRun, type End, newRunId, type Run } from "../../engine/records/run.ts";
import { cancelRun } from "../../engine/runs/control.ts";
import type { Store } from "../../store/store.ts";
import { stagesOptions, UNSTARTED, withFollowers } from "./flow/options.ts";
import { jobSpecs } from "./flow/specs.ts";
import { withIdleRun } from "./idle-run.ts";
import {
  definedStatus,
  findWorkflowRun,
  statusOfRun,
  unknownWorkflow,
  type WorkflowStatus,
} from "./status.ts";

const LISTED_STAGES = 20;

export async function resetWorkflow(
  context: Context,
  desk: Store,
  label: string,
  from: string | undefined,
): Promise<WorkflowStatus> {
  if (!findWorkflowRun(desk, label)) return definedStatus(desk, label, context);

  const run = await withIdleRun(desk, label, async (held) => {
    if (!held) throw unknownWorkflow(label);
    return resetRun(desk, held.run, from).finally(() => held.lock.release());
  });
  await commitDesk(desk, `Reset ${label}`);
  return statusOfRun(desk, run);
}

/**
 * Puts a new run in the place of an idle one, whose lock the caller holds, and starts nothing.
 * With `from`, the done stages that are not that one or after it count as done in the new run too.
 */
async function resetRun(desk: Store, earlier: Run, from: string | undefined): Promise<Run> {
  const options = stagesOptions(earlier);
  const names = options.stages.map(({ name }) => name);
  if (from !== undefined && !names.includes(from)) {
    throw new Refusal("unknown-stage", `Workflow ${earlier.workflow} has no stage ${from}.`, {
      hint: `Its stages: ${firstFew(names, LISTED_STAGES)}`,
    });
  }

  const id = newRunId();
  await cancelRun(desk, earlier.id, `The workflow was reset, and goes on as ${id}.`);
  const { flow, title, workflow, project, parallel, max_cost, site } = earlier;
  const end: End = {
    outcome: "paused",
    question: UNSTARTED,
    reason: `It was reset. The earlier run is ${earlier.id}.`,
    hint: `deskmoot resume ${workflow}`,
  };
  const spec = {
    id,
    flow,
    title,
    workflow,
    project,
    parallel,
    max_cost,
    site,
    options,
    end,
    ended_at: now(),
  };
  const run = createRun(desk, spec);

  const redone = withFollowers(options.stages, ({ name }) => from === undefined || name === from);
  const jobs = new Map(readJobs(desk, earlier.id).map((job) => [job.id, job]));
  for (const spec of jobSpecs(run, options)) {
    const job = jobs.get(jobId(earlier.id, spec.key));
    if (job?.state !== "done" || isJobOf("combine", spec) || redone.has(spec.name)) continue;

    // Its attempts stay with the earlier job, so that what they used is counted once.
    const { result, ended_at } = job;
    const carried = { state: "done", result, ended_at, carried_from: job.carried_from ?? job.id } as const;
    addJob(desk, run, { ...spec, ...carried });
  }
  return run;
}
