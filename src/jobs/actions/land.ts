import { readEvidence } from "../../desk/gate/evidence.ts";
import { obstacles } from "../../desk/gate/gate.ts";
import { refuseAtFirst } from "../../desk/gate/obstacle.ts";
import { applyTaskChange, requireHolder } from "../../desk/tasks/changes.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { moveBranch } from "../../git/land.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { short } from "../../store/cut.ts";
import { Refusal } from "../../store/refusal.ts";
import { mayPass } from "../engine/mishaps.ts";
import type { Outcome, Work } from "../engine/work.ts";
import { readActivity } from "../evidence/activity.ts";
import { turnToLeave } from "../merge-queue/order.ts";
import { Ticket } from "../merge-queue/ticket.ts";
import { requireLanding, requireMerge } from "../records/job.ts";
import { requireSite, requireTask } from "../records/root.ts";
import { requireTip } from "../workspaces/delivery.ts";

/** Waits for a checked merge to reach the front of the queue. There a green one lands and a red one leaves. */
export async function landCommit(work: Work): Promise<Outcome> {
  const ticket = await Ticket.of(work, requireLanding(work.job).target);

  let keepsPlace = false;
  try {
    const outcome = await takeTurn(work, ticket);
    keepsPlace = outcome.result.landing === "stale";
    return outcome;
  } catch (error) {
    // If all went to the back for their next try, they would overtake each other for ever.
    keepsPlace = mayPass(error);
    throw error;
  } finally {
    if (!keepsPlace) ticket.leave();
  }
}

async function takeTurn(work: Work, ticket: Ticket): Promise<Outcome> {
  const { red } = requireLanding(work.job);
  const merge = requireMerge(work.job);
  if (!ticket.hasPlace && (await hasLanded(work))) return recordLanding(work);

  ticket.post({ merge, verdict: red ? "red" : "green" });
  const turn = await ticket.awaitTurn((front, tip) => turnToLeave(front, tip, merge.onto));
  if (turn.kind === "stale") {
    return (await hasLanded(work)) ? recordLanding(work) : { result: { landing: "stale" } };
  }
  return red ? { result: { landing: "returned" } } : moveTarget(work);
}

/** A runner may be killed between the move and its record. The merge was recorded first, squashed or not. */
async function hasLanded({ root, job }: Work): Promise<boolean> {
  const { repository } = requireSite(root);
  const { target, red } = requireLanding(job);
  return !red && isAncestor(repository, requireMerge(job).commit, await requireTip(repository, target));
}

/** Only if the gate is still open. */
async function moveTarget(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const run = requireTask(work.root);
  const landing = requireLanding(work.job);
  const { target, head } = landing;
  const { onto, commit } = requireMerge(work.job);

  const [tip, activity] = await Promise.all([
    branchTip(repository, landing.branch),
    readActivity(work.desk, repository, readTask(work.desk, run.project, run.id), run.root),
  ]);
  const guard = (): void => {
    const evidence = readEvidence(work.desk, run.project, run.id);
    refuseAtFirst(obstacles(landing, { ...evidence, activity }));
    requireHolder(evidence.task, run.root);
    if (tip === head) return;
    throw new Refusal("unchecked", `Branch ${landing.branch} changed after ${short(head)} was approved.`, {
      hint: `deskmoot run --task ${run.project}/${run.id} --merge`,
    });
  };

  const moved = await moveBranch(repository, { branch: target, from: onto, to: commit, guard });
  if (moved.outcome === "blocked") return { result: { landing: "blocked", summary: moved.reason } };
  return moved.outcome === "stale" ? { result: { landing: "stale" } } : recordLanding(work);
}

/** Here and not in the flow, so that a cancel cannot leave a landed task unfinished. */
function recordLanding({ desk, root, job }: Work): Outcome {
  const { commit } = requireMerge(job);
  applyTaskChange(desk, requireTask(root), { kind: "landed", target: requireLanding(job).target, commit });
  return { result: { landing: "moved", commit } };
}
