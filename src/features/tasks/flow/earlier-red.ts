import * as v from "valibot";
import { type Job, jobsOf } from "../../../engine/records/job-schema.ts";
import { type Delivery, DeliverySchema } from "../../../engine/records/result.ts";

const FEW_LINES = 4;

/** A check that was red on an earlier state of the branch. */
export const EarlierRedSchema = v.object({
  command: v.string(),
  ...v.pick(DeliverySchema, ["commit", "tree", "files"]).entries,
});

export type EarlierRed = v.InferOutput<typeof EarlierRedSchema>;

/** The last red check among a run's jobs that was about one of its deliveries. */
export function lastRedIn(jobs: Job[]): EarlierRed | undefined {
  const deliveries = jobs.flatMap(({ result }) => result?.delivery ?? []);
  const reds = jobsOf("check", jobs).flatMap(({ command, place, result, trial }) => {
    const delivery = deliveries.find(({ commit }) => commit === place.commit);
    return delivery && !trial && result?.exit_status ? redOn(delivery, command) : [];
  });
  return reds.at(-1);
}

export function redOn({ commit, tree, files }: Delivery, command: string): EarlierRed {
  return { command, commit, tree, files };
}

/** Tells the reviewer of a pass that may be chance. How much changed is reckoned from the sizes of the two diffs. */
export function describeEarlierRed(red: EarlierRed | undefined, now: Delivery): string | undefined {
  if (!red) return undefined;
  if (red.tree === now.tree)
    return `\`${red.command}\` was red earlier on this very code, so its pass may be chance. Look for a flaky test or a race.`;
  if (linesBetween(red.files, now.files) > FEW_LINES) return undefined;

  return `\`${red.command}\` was red on ${red.commit}, and the diff has hardly changed in size since. See whether \`git diff ${red.commit} ${now.commit}\` explains the pass, which may otherwise be chance.`;
}

function linesBetween(before: Delivery["files"], after: Delivery["files"]): number {
  const differences = new Map(before.map(({ path, added, removed }) => [path, added + removed]));
  for (const { path, added, removed } of after)
    differences.set(path, Math.abs(added + removed - (differences.get(path) ?? 0)));
  return [...differences.values()].reduce((sum, lines) => sum + lines, 0);
}
