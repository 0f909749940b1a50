import { readEvidence } from "../../desk/evidence.ts";
import { obstacles, refuseAtFirst, short } from "../../desk/gate.ts";
import { applyTaskChange, requireHolder } from "../../desk/task-changes.ts";
import { moveBranch } from "../../git/land.ts";
import { branchTip } from "../../git/repository.ts";
import { Refusal } from "../../store/refusal.ts";
import { requireSite, requireTask } from "../root.ts";
import type { Outcome, Work } from "../work.ts";
import { requireLanding } from "./merge.ts";

/** Moves the target to a merge that was built and checked, if the gate is still open. */
export async function landCommit(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const run = requireTask(work.root);
  const landing = requireLanding(work.job);
  const { target, head, merged } = landing;
  if (!merged) throw new Refusal("invalid-record", `Job ${work.job.id} names no merge to land.`);

  const tip = await branchTip(repository, landing.branch);
  const guard = (): void => {
    const evidence = readEvidence(work.desk, run.project, run.id);
    refuseAtFirst(obstacles(landing, evidence));
    requireHolder(evidence.task, run.root);
    if (tip === head) return;
    throw new Refusal("unchecked", `Branch ${landing.branch} changed after ${short(head)} was approved.`, {
      hint: `deskmoot run --task ${run.project}/${run.id} --merge`,
    });
  };

  const moved = await moveBranch(repository, { branch: target, from: merged.onto, to: merged.commit, guard });
  if (moved.outcome === "blocked") return { result: { landing: "blocked", summary: moved.reason } };
  if (moved.outcome === "stale") return { result: { landing: "stale" } };

  // Here and not in the flow, so that a cancel cannot leave a landed task unfinished.
  applyTaskChange(work.desk, run, { kind: "landed", target, commit: merged.commit });
  return { result: { landing: "moved", commit: merged.commit } };
}
