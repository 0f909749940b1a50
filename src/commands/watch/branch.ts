import { short } from "../../desk/gate.ts";
import { readSeat } from "../../desk/seat.ts";
import { taskName } from "../../desk/task.ts";
import { planDelivery } from "../../flows/deliver/plan.ts";
import { settleIntent, updateHandled } from "../../flows/watch/handled.ts";
import type { Deed, Purpose, Standing } from "../../flows/watch/rule.ts";
import { followBranch } from "../../git/follow-branch.ts";
import { findLiveAgent } from "../../jobs/live-agent.ts";
import { newRootId } from "../../jobs/root.ts";
import { hasWorktree, loosePaths } from "../../jobs/workspaces/writer.ts";
import { Refusal } from "../../store/refusal.ts";
import { conduct } from "../runs/conduct.ts";
import { takeOver } from "../runs/takeover.ts";
import { inVacantWorktree } from "../runs/vacancy.ts";
import type { Followed, News } from "./followed.ts";

const WORDS: Record<Purpose, string> = {
  feedback: "The driver hears the feedback",
  verify: "The head is put to the gate",
  publish: "The approved work is pushed",
  merge: "GitHub is asked to merge",
};

/** Puts the local branch at the pull request's head, which has been fetched. */
export async function takeCommits(followed: Followed, { tip }: Standing): Promise<News> {
  const { head } = followed.pull;
  await requireUntouched(followed);
  await followBranch(followed.open.project.repository, { branch: head.branch, from: tip, to: head.commit });

  const before = tip ? ` What was proved of ${short(tip)} no longer counts.` : "";
  return { kind: "commits", message: `${head.branch} is now at ${short(head.commit)}.${before}` };
}

/** Begins a run in a process of its own, which outlives `watch`. */
export async function beginRun(
  followed: Followed,
  { publishes, merge, roundsLeft }: Standing,
  { purpose, causes, feedback }: Extract<Deed, { kind: "run" }>,
): Promise<News> {
  const { context, desk, open, task, pull } = followed;
  await requireUntouched(followed);

  const root = newRootId();
  const flags = task.run ? {} : { target: pull.base.branch };
  // A pull request is merged on GitHub or not at all.
  const request = { root, open, task, flags, feedback, merge: merge && publishes };
  const { spec } = await planDelivery(desk, request, context.env);

  const options = {
    ...spec.options,
    ...(roundsLeft > 0 ? { rounds: roundsLeft } : { begin: "land" as const }),
    skips_review: task.run?.skip_native_review_fanout,
  };
  const held = await inVacantWorktree(desk, request, options, () => {
    updateHandled(desk, task, ({ runs }) => ({
      runs: runs.includes(task.run?.root ?? "") ? runs : [],
      intent: { root, causes },
    }));
    return takeOver(context, desk, task, { ...spec, options });
  });
  await conduct(context, desk, held, { detach: true });
  settleIntent(desk, task);
  return { kind: purpose, message: `${WORDS[purpose]} in ${root}.`, root };
}

/** A run would commit and push what it finds in the worktree, and nobody has asked for that. */
async function requireUntouched({ desk, open, task }: Followed): Promise<void> {
  const { address, worktree } = readSeat(desk, task.assignee ?? "");
  const hint = `deskmoot run --task ${taskName(task)}`;

  const agent = findLiveAgent(desk, address, worktree);
  if (agent) throw new Refusal("live-agent", `${agent} is at work in ${worktree}.`, { hint });

  const loose = (await hasWorktree(open.project.repository, worktree)) ? await loosePaths(worktree) : [];
  if (loose.length === 0) return;
  throw new Refusal("uncommitted", `${worktree} holds uncommitted work: ${loose.slice(0, 5).join(", ")}.`, {
    hint,
  });
}
