import { readLimits } from "../../../engine/limits.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { processFolders } from "../../../engine/runs/control.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { endProcess } from "../../../process/follow.ts";
import type { MergedLanding } from "../actions.ts";
import { isObsolete, turnToCheck } from "./order.ts";
import { QueuePlace } from "./place.ts";

/** Checks a merge that waits in the queue, and stops as soon as that merge can no longer land. */
export async function checkAhead<J extends Job, Checked extends Outcome>(
  work: Work<J>,
  { target, merged: merge }: MergedLanding,
  check: (work: Work<J>) => Promise<Checked>,
): Promise<Checked | Outcome<"check">> {
  const place = await QueuePlace.of(work, target);
  place.post({ merge });

  const slots = readLimits(work.desk).checks;
  const turn = await place.awaitTurn((front, tip) => turnToCheck(front, tip, merge.onto, slots), slots);
  if (turn.kind === "stale") return abandon(work);

  const over = new AbortController();
  const signal = AbortSignal.any([work.signal, over.signal]);
  const checking = check(work.withSignal(signal));
  const watching = place.watch((front, tip) => isObsolete(front, tip, merge.onto), signal);

  const outcome = await Promise.race([checking, watching]).finally(() => {
    over.abort();
    return Promise.allSettled([checking, watching]);
  });
  return outcome ?? abandon(work);
}

/** A killed runner may have left the check running. */
async function abandon({ desk, job }: Work): Promise<Outcome<"check">> {
  await Promise.all(processFolders(desk, job.id).map(endProcess));
  return { result: { landing: "stale" } };
}
