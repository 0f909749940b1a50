import { digest } from "../../../base/names.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { agentResultOf, type Job } from "../../../engine/records/job-schema.ts";
import type { Survey } from "./survey.ts";

/** Clears up after the writers whose work goes into no merge, and says whose delegations were dropped. */
export function clearLeftovers(survey: Survey): void {
  for (const job of survey.jobs.values()) {
    const { id, name, state } = job;
    const ephemeral = isAgentJob(job) && job.ephemeral;
    const result = agentResultOf(job);
    const gaveUp = result?.decision === "blocked" && !result.human_questions;
    if (state === "failed" || state === "cancelled" || (ephemeral && gaveUp)) release(survey, job, ephemeral);

    if (ephemeral && result?.ignored_delegations) {
      const message = `${name} is an ephemeral worker, so its delegations were ignored.`;
      survey.note({ id: `ignored:${id}`, kind: "delegation_ignored_ephemeral", message, job: id });
    }
  }
}

/** Removes a writer's worktree and, if it is `disposable`, its branch. */
export function release(survey: Survey, { id, code, place, ended_at }: Job, disposable = false): void {
  if (!code?.write || place?.kind !== "branch") return;

  survey.need({
    // A job that is tried again may fail again.
    key: `release-${digest(`${id} ${ended_at}`, 8)}`,
    name: "release",
    action: "release",
    parent: id,
    place,
    code: { prune: disposable ? [place.branch] : [] },
  });
}
