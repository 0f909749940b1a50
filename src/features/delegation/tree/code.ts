import { digest } from "../../../base/names.ts";
import { isOver } from "../../../engine/records/job.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { ownBranch } from "./specs.ts";
import type { Survey } from "./survey.ts";
import type { Chain } from "./types.ts";

/** The job that merges a set's code, if there is any and it is on record. Once it is done, the chain moves on. */
export function mergeCode(survey: Survey, chain: Chain, coordinator: Job): Job<"combine"> | undefined {
  if (chain.unmerged.length === 0) return undefined;

  const needs = chain.unmerged.map(({ id }) => id);
  const key = `merge-${digest([coordinator.id, ...needs].join(), 8)}`;
  const finished = [...survey.jobs.values()].filter(({ state }) => state === "done");
  const merge = survey.need({
    key,
    name: chain.isTop ? "merge" : `merge for ${chain.first.name}`,
    action: "combine",
    parent: coordinator.id,
    needs,
    code: {
      start: chain.commit,
      write: ownBranch(survey, key, survey.run.title),
      prune: branchesOf(finished),
      overlaps: true,
    },
  });

  if (merge?.state === "done") {
    chain.carrier = merge;
    chain.commit = merge.result?.delivery?.commit;
    chain.unmerged = [];
  }
  return merge;
}

/** The project's checks on the chain's code, up to the first red one. Gives nothing while one is to come. */
export function checksOn(survey: Survey, chain: Chain): Job<"check">[] | undefined {
  const commit = changeIn(survey, chain)?.commit;
  if (commit === undefined) return [];

  const checks: Job<"check">[] = [];
  for (const [index, command] of (survey.plan.code?.checks ?? []).entries()) {
    // Keyed by the commit alone, so no coordinator can have a red check thrown again.
    const check = survey.need({
      key: `check${index + 1}-${commit.slice(0, 10)}`,
      name: "check",
      action: "check",
      parent: chain.carrier?.id,
      command,
      place: { kind: "commit", commit },
      timeout: survey.plan.timeout,
    });
    if (!check || !isOver(check)) return undefined;

    checks.push(check);
    if (!isGreen(check)) break;
  }
  return checks;
}

/** What the chain has written, unless that comes to nothing. */
export function changeIn({ plan }: Survey, { carrier }: Chain): Delivery | undefined {
  const delivery = carrier?.result?.delivery;
  const isUntouched = carrier?.code !== undefined && delivery?.commit === plan.start;
  return isUntouched || delivery?.files.length === 0 ? undefined : delivery;
}

export function isGreen({ result }: Job<"check">): boolean {
  return result?.exit_status === 0;
}

export function branchesOf(jobs: Job[]): string[] {
  return jobs.flatMap(({ code }) => code?.write?.branch ?? []);
}
