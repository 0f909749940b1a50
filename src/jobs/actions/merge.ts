import { buildMerge } from "../../git/merge.ts";
import { isAncestor } from "../../git/repository.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Job, Landing } from "../job-schema.ts";
import { requireSite } from "../root.ts";
import type { Outcome, Work } from "../work.ts";
import { requireTip } from "../workspaces/delivery.ts";

/** Builds the commit that would land. No branch and no checkout changes. */
export async function mergeOntoTarget(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const { target, head, message } = requireLanding(work.job);

  const onto = await requireTip(repository, target);
  if (await isAncestor(repository, head, onto)) return { result: { onto, commit: onto } };
  return { result: { onto, ...(await buildMerge(repository, { onto, head, message })) } };
}

export function requireLanding(job: Job): Landing {
  if (job.landing) return job.landing;
  throw new Refusal("invalid-record", `Job ${job.id} does not say what to land.`);
}
