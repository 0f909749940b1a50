import { Refusal } from "../../store/refusal.ts";
import type { Job, Landing } from "../records/job-schema.ts";

export function requireLanding(job: Job): Landing {
  if (job.landing) return job.landing;
  throw new Refusal("invalid-record", `Job ${job.id} does not say what to land.`);
}

export function requireMerge(job: Job): NonNullable<Landing["merged"]> {
  const { merged } = requireLanding(job);
  if (merged) return merged;
  throw new Refusal("invalid-record", `Job ${job.id} names no merge to land.`);
}
