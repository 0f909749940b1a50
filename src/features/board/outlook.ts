import { runState } from "../../engine/control.ts";
import { isClaimedByHand } from "../../engine/records/holder.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { isForeign } from "../../engine/records/ownership.ts";
import type { Board } from "./board.ts";
import { type Claimant, suits } from "./claim.ts";

/** From worst to best. `unclaimed` work comes only if another kind of worker takes what it waits for. */
const OUTLOOKS = ["none", "unclaimed", "coming"] as const;
export type Outlook = (typeof OUTLOOKS)[number];

/** Whether more work will come to a worker, without a person's help. */
export function outlookFor(board: Board, claimant: Claimant): Outlook {
  const ofJob = outlooks(board, claimant);
  const mine = [...board.open()].filter((job) => suits(job, claimant) && board.stateOf(job) !== "running");
  const found = new Set(mine.map(({ id }) => ofJob(id)));
  return OUTLOOKS.findLast((outlook) => found.has(outlook)) ?? "none";
}

/** A job's outlook is the worst among itself and all that it waits for. */
function outlooks(board: Board, claimant: Claimant): (id: string) => Outlook {
  const known = new Map<string, Outlook>();

  // Without recursion, as a chain can be longer than the stack is deep.
  return (first) => {
    const entered = new Set<string>();
    const path = [first];
    for (let id = path.at(-1); id !== undefined; id = path.at(-1)) {
      const job = known.has(id) ? undefined : board.job(id);
      const needs = job?.state === "done" ? [] : (job?.needs ?? []);
      if (!entered.has(id)) {
        entered.add(id);
        for (const need of needs) if (!entered.has(need)) path.push(need);
        continue;
      }

      path.pop();
      if (known.has(id)) continue;
      const own = job ? ownOutlook(board, job, claimant) : "none";
      const found = new Set([own, ...needs.map((need) => known.get(need) ?? "none")]);
      known.set(id, OUTLOOKS.find((outlook) => found.has(outlook)) ?? "none");
    }
    return known.get(first) ?? "none";
  };
}

function ownOutlook(board: Board, job: Job, claimant: Claimant): Outlook {
  const state = board.stateOf(job);
  if (state === "done") return "coming";
  if (!["waiting", "ready", "running"].includes(state) || isClaimedByHand(job)) return "none";

  const run = board.unlessBroken(() => board.run(job.root));
  const standing = run && !isForeign(board.desk, run) && runState(board.desk, run);
  if (standing === "running") return "coming";
  if (standing === "queued") return state === "running" || suits(job, claimant) ? "coming" : "unclaimed";

  // Its run may have ended because the job finished just now.
  return board.job(job.id)?.state === "done" ? "coming" : "none";
}
