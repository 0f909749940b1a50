import { Refusal } from "../../base/refusal.ts";
import type { JobSpec } from "../../engine/records/job-schema.ts";
import type { JobResult } from "../../engine/records/result.ts";
import { changedFilesOf, plansOf, type ReviewSubject } from "./subject.ts";

/** The job that routes a task's review, and picks among the `candidates`, which are given strongest first. */
export function routeJob(key: string, task: string, subject: ReviewSubject, candidates: string[]): JobSpec {
  const files = { plan_artifacts: plansOf(subject), changed_files: changedFilesOf(subject) };
  return { key, name: "route", action: "route", routes: { task, candidates, ...files } };
}

export function routedBy(result: JobResult | undefined): NonNullable<JobResult["routed"]> {
  if (result?.routed) return result.routed;
  throw new Refusal("invalid-record", "The job that routed this review holds no routing.", {
    hint: "Restore that job's file in the Desk from Git, or start the run anew.",
  });
}
