import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { isAgentJob } from "../records/agent-job.ts";
import { addJob, readJob, updateJob } from "../records/job.ts";
import { type AgentJob, agentResultOf, type Job, type JobRecord } from "../records/job-schema.ts";
import type { Usage } from "../records/result.ts";
import { createRun, endRun, newRunId } from "../records/run.ts";
import { withAttemptEnded } from "../work.ts";

export type Opening = Pick<
  AgentJob,
  "action" | "title" | "parent" | "workflow" | "project" | "task" | "reported"
> & {
  agent: string;
};

export interface Closing {
  decision: string;
  summary?: string;
  reported?: AgentJob["reported"];
  usage?: Usage;
}

/** Records work that somebody else does. It touches no task, so no gate can count it. */
export function openOutsideJob(desk: Store, { workflow, project, task, ...opening }: Opening): Job {
  const { action, agent } = opening;
  const title = opening.title ?? `${action} by ${agent}`;
  const spec = {
    id: newRunId(),
    flow: "outside",
    title,
    workflow,
    project,
    task,
    outside: true,
    options: {},
  };

  const { id } = addJob(desk, createRun(desk, spec), {
    ...opening,
    key: action,
    name: title,
    outside: true,
  });
  return updateJob(desk, id, (job) => ({
    ...job,
    state: "running",
    attempts: [{ agent, started_at: now() }],
  }));
}

/** Of several callers, exactly one closes it. */
export function closeOutsideJob(desk: Store, id: string, closing: Closing): Job {
  const { outside, root: runId } = readJob(desk, id);
  if (!outside) {
    throw new Refusal("not-outside", `Job ${id} was not made by job open, so it cannot be closed by hand.`, {
      hint: `deskmoot job show ${id}`,
    });
  }

  let closed: JobRecord | undefined;
  const stored = updateJob(desk, id, (job) => {
    if (job.ended_at === undefined && isAgentJob(job)) closed = withClosing(job, closing);
    return closed ?? job;
  });
  // Also on a repeat, which finishes a close that was killed. Nothing can be resumed, so the run is never `failed`.
  endRun(desk, runId, { outcome: "done" });

  if (closed) return stored;
  throw new Refusal(
    "finished",
    `Job ${id} is closed already, as ${agentResultOf(stored)?.decision ?? stored.state}.`,
    {
      hint: "Record further work with deskmoot job open.",
    },
  );
}

function withClosing(job: AgentJob, { decision, summary, reported, usage }: Closing): JobRecord {
  const hasFailed = decision === "failed" || decision === "blocked";
  const stated = Object.entries(reported ?? {}).filter(([, value]) => value !== undefined);
  return {
    ...withAttemptEnded(job, { usage }),
    state: hasFailed ? "failed" : "done",
    ended_at: now(),
    result: { decision, summary },
    failure: hasFailed ? { kind: decision, message: summary ?? `It was closed as ${decision}.` } : undefined,
    reported: { ...job.reported, ...Object.fromEntries(stated) },
  };
}
