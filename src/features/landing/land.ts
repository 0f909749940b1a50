import { refuseAtFirst } from "../../desk/gate/obstacle.ts";
import { applyTaskChange } from "../../desk/tasks/changes.ts";
import { mergedByHand } from "../../engine/projects/landed-code.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { requireSite, requireTask } from "../../engine/records/run.ts";
import { isTransient, type Outcome, type Work } from "../../engine/work.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { moveBranch } from "../../git/move-branch.ts";
import { isAncestor, treeOf } from "../../git/repository.ts";
import { turnToLeave } from "./queue/order.ts";
import { QueuePlace } from "./queue/place.ts";
import { readGateFor } from "./read-gate.ts";

type LandWork = Work<Job<"land">>;

/** Waits for a checked merge to reach the front of the queue. There a green one lands and a red one leaves. */
export async function landCommit(work: LandWork): Promise<Outcome<"land">> {
  const place = await QueuePlace.of(work, work.job.landing.target);

  let keepsPlace = false;
  try {
    const outcome = await takeTurn(work, place);
    keepsPlace = outcome.result.landing === "stale";
    return outcome;
  } catch (error) {
    // If all went to the back for their next try, they would overtake each other for ever.
    keepsPlace = isTransient(error);
    throw error;
  } finally {
    if (!keepsPlace) place.leave();
  }
}

async function takeTurn(work: LandWork, place: QueuePlace): Promise<Outcome<"land">> {
  const { red, merged: merge } = work.job.landing;
  if (!place.hasPlace && (await hasLanded(work))) return recordLanding(work);

  place.post({ merge, verdict: red ? "red" : "green" });
  const turn = await place.awaitTurn((front, tip) => turnToLeave(front, tip, merge.onto));
  if (turn.kind === "stale") {
    return (await hasLanded(work)) ? recordLanding(work) : { result: { landing: "stale" } };
  }
  return red ? { result: { landing: "returned" } } : moveTarget(work);
}

/** A runner may be killed between the move and its record. The merge was recorded first, squashed or not. */
async function hasLanded({ run, job }: LandWork): Promise<boolean> {
  const { repository } = requireSite(run);
  const { target, red } = job.landing;
  return !red && isAncestor(repository, job.landing.merged.commit, await requireTip(repository, target));
}

/** Only if the gate is still open. */
async function moveTarget(work: LandWork): Promise<Outcome<"land">> {
  const { repository } = requireSite(work.run);
  const { target } = work.job.landing;
  const { onto, commit } = work.job.landing.merged;

  const guard = async (): Promise<void> => refuseAtFirst(await readGateFor(work, null));
  const moved = await moveBranch(repository, { branch: target, from: onto, to: commit, guard });
  if (moved.outcome === "blocked") return { result: { landing: "blocked", summary: moved.reason } };
  return moved.outcome === "stale" ? { result: { landing: "stale" } } : recordLanding(work);
}

/** Here and not in the flow, so that a cancel cannot leave a landed task unfinished. */
async function recordLanding({ desk, run, job }: LandWork): Promise<Outcome<"land">> {
  const { repository } = requireSite(run);
  const task = requireTask(run);
  const { target, head } = job.landing;
  const { onto, commit } = job.landing.merged;

  const [before, after] = await Promise.all([treeOf(repository, onto), treeOf(repository, commit)]);
  const arrival =
    before === after ? await mergedByHand(desk, repository, task, { head, tip: onto }) : { commit };
  applyTaskChange(desk, task, { kind: "landed", target, ...arrival });
  return { result: { landing: "moved", commit: arrival.commit } };
}
