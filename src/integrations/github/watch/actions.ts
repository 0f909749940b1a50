import { Refusal } from "../../../base/refusal.ts";
import { taskName } from "../../../desk/tasks/task.ts";
import { runState } from "../../../engine/control.ts";
import { onFleet } from "../../../engine/fleet.ts";
import { runIdOf } from "../../../engine/records/job.ts";
import { type Run, readRun, type Verb } from "../../../engine/records/run.ts";
import { isAtWork, isHalted, lastRunOf } from "../../../engine/runs/state.ts";
import { resumeNamedRun } from "../../../features/resume/resume-run.ts";
import type { Followed, News, Watcher } from "./look.ts";
import { markHandled, settleIntent, updateHandled } from "../pulls/watch-history.ts";
import type { Order } from "../flow/remarks.ts";
import { reply } from "./reply.ts";

/** GitHub's clock and ours may differ by this much. */
const CLOCK_SLACK_MS = 60_000;

/** Carries out `/deskmoot resume`, or says why not. Either way the comment is spent. */
export async function obey(followed: Followed, order: Order): Promise<News> {
  let news: News;
  try {
    news = await carryOut(followed, order);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;

    await reply(followed, { sentence: "Deskmoot did not resume.", quote: error.message }, ({ causes }) => ({
      causes: [...causes, order.cause],
      intent: undefined,
    }));
    return { kind: "refused", message: `${order.author} asked to resume. ${error.message}` };
  }

  await reply(followed, { sentence: news.message });
  return news;
}

export async function resumeRun(
  { context, desk }: Watcher,
  run: string,
  verb?: Verb,
  text?: string,
): Promise<void> {
  await onFleet(context, undefined, (within) =>
    resumeNamedRun(within, desk, readRun(desk, run), { verb, text, detach: true }),
  );
}

async function carryOut(followed: Followed, order: Order): Promise<News> {
  const { desk, task } = followed;
  const { cause, author, wish } = order;
  const run = runMeant(followed, order);

  const hasPassed = run.end !== undefined && !isHalted(run);
  if (hasPassed && wish.verb !== "abort" && wish.text === undefined) {
    updateHandled(desk, task, ({ causes }) => ({ causes: [...causes, cause], runs: [] }));
    return { kind: "resumed", message: `${author} granted the task's rounds anew.`, root: run.id };
  }

  updateHandled(desk, task, () => ({
    intent: { root: run.id, ended_at: run.ended_at ?? "", causes: [cause] },
  }));
  await resumeRun(followed, run.id, wish.verb, wish.text);
  if (!settleIntent(desk, task).causes.includes(cause)) markHandled(desk, task, [cause]);

  const message = `${author} ${wish.verb === "abort" ? "aborted" : "resumed"} ${run.id}.`;
  return { kind: "resumed", message, root: run.id };
}

/**
 * Write access to one repository gives no say over the Desk's other runs.
 * A reply quotes only a refusal's message, so the next step is part of it.
 */
function runMeant({ desk, task }: Followed, { wish, createdAt }: Order): Run {
  const run = lastRunOf(desk, task);
  if (!run)
    throw new Refusal(
      "not-found",
      `Task ${taskName(task)} has never been run. Start it with: deskmoot run --task ${taskName(task)}`,
    );

  if (wish.run !== undefined && runIdOf(wish.run) !== run.id) {
    throw new Refusal(
      "not-found",
      `This pull request's run is ${run.id}, not ${wish.run}. Leave the id out.`,
    );
  }
  if (wish.verb !== "abort" && isAtWork(runState(desk, run))) {
    throw new Refusal("running", `Run ${run.id} is under way. Comment again once it has stopped.`);
  }
  if (Date.parse(createdAt) + CLOCK_SLACK_MS < Date.parse(run.ended_at ?? run.created_at)) {
    throw new Refusal(
      "outdated",
      `Run ${run.id} has moved on since that comment was written. Comment again.`,
    );
  }
  return run;
}
