import { refuseAtFirst } from "../../desk/gate/obstacle.ts";
import { applyTaskChange } from "../../desk/tasks/changes.ts";
import { mergedByHand } from "../../engine/projects/landed-code.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { requireSite, requireTask } from "../../engine/records/run.ts";
import { isTransient, type Outcome, type Work } from "../../engine/work.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { changedFiles } from "../../git/changes.ts";
import { moveBranch } from "../../git/move-branch.ts";
import { isAncestor } from "../../git/repository.ts";
import { closeToSteering } from "../tasks/steering.ts";
import type { MergedLanding } from "./actions.ts";
import { turnToLeave } from "./queue/order.ts";
import { QueuePlace } from "./queue/place.ts";
import { readGateFor } from "./read-gate.ts";

type LandWork = Work<Job<"land">>;

/** A commit that waits in the queue of its target. */
interface QueuedCommit extends Pick<MergedLanding, "target" | "merged" | "red"> {
  /** Asked at the last moment, under the lock on the target. If it throws, nothing moves. */
  guard(): Promise<void>;
  /** Called once the target holds the commit, and again if a kill cuts it short. */
  record(): Promise<Outcome<"land">>;
}

/** A person spoke to the run before the target moved. */
class Steered extends Error {}

/** Lands a task's merge, if the gate is still open. */
export async function landCommit(work: LandWork): Promise<Outcome<"land">> {
  async function guard(): Promise<void> {
    const missing = await readGateFor(work, null);
    // An amendment shuts the gate too, but only until the driver has heard it.
    if (!closeToSteering(work)) throw new Steered();
    refuseAtFirst(missing);
  }

  try {
    return await leaveQueue(work, { ...work.job.landing, guard, record: () => recordLanding(work) });
  } catch (error) {
    if (error instanceof Steered) return { result: { landing: "steered" } };
    throw error;
  }
}

/** Waits for a checked commit to reach the front of the queue. There a green one lands and a red one leaves. */
export async function leaveQueue(work: Work, queued: QueuedCommit): Promise<Outcome<"land">> {
  const place = await QueuePlace.of(work, queued.target);

  let keepsPlace = false;
  try {
    const outcome = await takeTurn(requireSite(work.run).repository, queued, place);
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

async function takeTurn(
  repository: string,
  queued: QueuedCommit,
  place: QueuePlace,
): Promise<Outcome<"land">> {
  const { red, merged: merge } = queued;
  if (!place.hasPlace && (await hasLanded(repository, queued))) return queued.record();

  place.post({ merge, verdict: red ? "red" : "green" });
  const turn = await place.awaitTurn((front, tip) => turnToLeave(front, tip, merge.onto));
  if (turn.kind === "stale") {
    return (await hasLanded(repository, queued)) ? queued.record() : { result: { landing: "stale" } };
  }
  return red ? { result: { landing: "returned" } } : moveTarget(repository, queued);
}

/** A runner may be killed between the move and its record. The merge was recorded first, squashed or not. */
async function hasLanded(repository: string, { target, red, merged }: QueuedCommit): Promise<boolean> {
  return !red && isAncestor(repository, merged.commit, await requireTip(repository, target));
}

async function moveTarget(repository: string, queued: QueuedCommit): Promise<Outcome<"land">> {
  const { target, merged, guard } = queued;
  const moved = await moveBranch(repository, { branch: target, from: merged.onto, to: merged.commit, guard });
  if (moved.outcome === "blocked") return { result: { landing: "blocked", summary: moved.reason } };
  return moved.outcome === "stale" ? { result: { landing: "stale" } } : queued.record();
}

/** Here and not in the flow, so that a cancel cannot leave a landed task unfinished. */
async function recordLanding({ desk, run, job }: LandWork): Promise<Outcome<"land">> {
  const { repository } = requireSite(run);
  const task = requireTask(run);
  const { target, head } = job.landing;
  const { onto, commit } = job.landing.merged;

  const isEmpty = (await changedFiles(repository, onto, commit)).length === 0;
  const arrival = isEmpty ? await mergedByHand(desk, repository, task, { head, tip: onto }) : { commit };
  applyTaskChange(desk, task, { kind: "landed", target, ...arrival });
  return { result: { landing: "moved", commit: arrival.commit } };
}
