import type { JobSpec } from "../../../engine/records/job-schema.ts";
import { changedFilesOf, plansOf, type ReviewSubject } from "./subject.ts";

/** The job that routes a task's review, and picks among the `candidates`, which are given strongest first. */
export function routeJob(
  key: string,
  task: string,
  subject: ReviewSubject,
  candidates: string[],
): JobSpec<"route"> {
  const files = { plan_artifacts: plansOf(subject), changed_files: changedFilesOf(subject) };
  return { key, name: "route", action: "route", routes: { task, candidates, ...files } };
}
