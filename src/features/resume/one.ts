import { Refusal } from "../../base/refusal.ts";
import { conduct, inheritedLock } from "../../engine/conduct.ts";
import type { Context } from "../../engine/context.ts";
import { answerRoot, cancelRoot, reopenRoot, rootState } from "../../engine/control.ts";
import { sendOwedEvents } from "../../engine/events/notify.ts";
import { lockIfIdle } from "../../engine/idle-lock.ts";
import { readJobs } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { belongsElsewhere } from "../../engine/records/ownership.ts";
import { type Root, readRoot, type Verb } from "../../engine/records/run.ts";
import { type RunReport, reportRun } from "../../engine/report.ts";
import { supersession } from "../../engine/runs/find.ts";
import { withMaxCost } from "../../engine/runs/raise-cost.ts";
import { isHalted } from "../../engine/runs/state.ts";
import { isPausedTree, verbForTree } from "../../engine/runs/tree-pause.ts";
import { requireNoLiveAgent } from "../../engine/runs/vacancy.ts";
import { followMovedRepository } from "../../engine/take-over.ts";
import { requireItsQueue } from "../../integrations/fleet/dispatch/on-fleet.ts";
import type { Lock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { deliveryOptionsOf } from "../delegation/delivery-options.ts";

export interface Wish {
  verb: Verb | undefined;
  text: string | undefined;
  maxCost?: number;
  detach: boolean;
}

export async function resumeOne(context: Context, desk: Store, found: Root, wish: Wish): Promise<RunReport> {
  if (found.outside) {
    throw new Refusal(
      "outside",
      `${found.id} records work that is done outside Deskmoot, so it cannot be run.`,
      { hint: `deskmoot job show ${found.id}` },
    );
  }
  if (wish.verb === "abort" && !isPausedTree(found)) return abort(context, desk, found);

  if (!found.end || isHalted(found)) requireItsQueue(context, found);

  const lock = inheritedLock(context, found.id) ?? (await lockIdle(desk, found));
  try {
    const root = await followMovedRepository(desk, readRoot(desk, found.id), context);
    const isDetached = context.env.DESKMOOT_DETACHED === root.id;
    const open = isDetached ? root : await reopened(desk, root, wish);
    const bounded = wish.maxCost === undefined || open.end ? open : withMaxCost(desk, open.id, wish.maxCost);
    return await conduct(context, desk, { root: bounded, lock }, wish);
  } finally {
    lock.release();
  }
}

async function abort(context: Context, desk: Store, root: Root): Promise<RunReport> {
  const { id, end, project, task } = root;
  if (!end || isHalted(root)) {
    const aborted = await cancelRoot(desk, id, "A person aborted it.");
    context.fleet?.sweep(desk);
    sendOwedEvents(context, desk);
    return reportRun(desk, aborted);
  }
  throw new Refusal("finished", `Run ${id} has ended as ${end.outcome}, so there is nothing to abort.`, {
    hint: end.outcome === "ready" ? `deskmoot task discard ${project} ${task}` : `deskmoot job show ${id}`,
  });
}

async function lockIdle(desk: Store, root: Root): Promise<Lock> {
  if (rootState(desk, root) === "elsewhere") throw belongsElsewhere(root);

  const lock = await lockIfIdle(desk, root);
  if (lock) return lock;
  throw new Refusal("running", `Run ${root.id} is under way.`, { hint: `deskmoot job show ${root.id}` });
}

async function reopened(desk: Store, root: Root, { verb, text }: Wish): Promise<Root> {
  const { end, id } = root;
  if (isPausedTree(root)) {
    return answerRoot(desk, id, { verb: verbForTree(root, verb, text), text });
  }

  const canReopen = end !== undefined && isHalted(root);

  const jobs = canReopen ? readJobs(desk, id).filter(({ superseded }) => !superseded) : [];
  // Whoever asks to retry what failed has not thereby approved what waits.
  const approve =
    verb !== "retry" && end?.outcome === "paused" && jobs.some(({ state }) => state === "paused");

  if (text !== undefined && !(end?.question || approve || jobs.some(isFailedAgent))) {
    throw new Refusal("no-question", `Run ${id} has no question or failed agent for that text to go to.`, {
      hint: root.task
        ? `deskmoot run --task ${root.project}/${root.task} "<feedback>"`
        : `deskmoot resume ${id}`,
    });
  }
  if (!canReopen) return root;

  const refusal = supersession(desk, root);
  if (refusal) throw refusal;
  if (end.needs_answer && text === undefined && verb !== "continue") {
    throw new Refusal("needs-answer", `Run ${id} waits for an answer. ${end.reason}`, {
      hint: `deskmoot resume ${id} answer "<your answer>"`,
    });
  }
  const delivering = deliveryOptionsOf(root);
  if (delivering) await requireNoLiveAgent(desk, delivering, `deskmoot resume ${id}`);
  return reopenRoot(desk, root, text, { approve, verb });
}

function isFailedAgent({ agent, state }: Job): boolean {
  return agent !== undefined && (state === "failed" || state === "cancelled");
}
