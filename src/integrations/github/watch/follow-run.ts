import { runState } from "../../../engine/control.ts";
import { readJobs } from "../../../engine/records/job.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { isForeign } from "../../../engine/records/ownership.ts";
import { findRun } from "../../../engine/records/run.ts";
import { isHalted, lastRunOf } from "../../../engine/runs/state.ts";
import { markHandled, settleIntent, updateHandled } from "../pulls/watch-history.ts";
import { resumeRun } from "./actions.ts";
import type { Followed, News } from "./look.ts";
import { reply, sendOwedReply } from "./reply.ts";

const NETWORK_FAULTS = ["github-unavailable", "github-rate-limit", "fetch-failed", "push-failed"];
const MOST_RETRIES = 3;

/** Tells how the last run that `watch` set going has ended, or takes it up again after a kill or an outage. */
export async function* followRun(followed: Followed): AsyncIterable<News> {
  const { desk, task } = followed;
  await sendOwedReply(followed);

  const { following, causes } = settleIntent(desk, task);
  const paused = lastRunOf(desk, task);
  if (paused?.end?.expired && !isForeign(desk, paused)) {
    await resumeRun(followed, paused.id);
    return yield {
      kind: "resumed",
      message: `Nobody answered ${paused.id}, so it sums up.`,
      root: paused.id,
    };
  }

  const run = following === undefined ? undefined : findRun(desk, following);
  if (!run) return;

  const { id, end } = run;
  if (runState(desk, run) === "interrupted") {
    await resumeRun(followed, id);
    yield { kind: "resumed", message: `${id} was interrupted, and goes on.`, root: id };
  }
  if (!end) return;

  const holdsTask = id === task.run?.root && !task.discarded;
  const retries = causes.filter((cause) => cause === `outage ${id}`).length;
  if (
    holdsTask &&
    end.outcome === "failed" &&
    retries < MOST_RETRIES &&
    readJobs(desk, id).some(metNetworkFault)
  ) {
    markHandled(desk, task, [`outage ${id}`]);
    await resumeRun(followed, id, "retry");
    return yield { kind: "resumed", message: `${id} could not reach GitHub, and tries again.`, root: id };
  }

  const { outcome, reason = "", needs_answer } = end;
  const told = () => ({ following: undefined });
  if (holdsTask && isHalted(run)) {
    const command = `/deskmoot resume ${needs_answer ? "answer <your answer>" : "retry [instructions]"}`;
    const sentence = `Run ${id} has ${outcome}. To go on, comment \`${command}\`.`;
    await reply(followed, { sentence, quote: reason }, told);
  } else {
    updateHandled(desk, task, told);
  }
  yield {
    kind: outcome === "merged" ? "merged" : "ended",
    message: `${id}: ${outcome}. ${reason}`.trim(),
    root: id,
  };
}

function metNetworkFault({ state, failure, superseded }: Job): boolean {
  return state === "failed" && !superseded && NETWORK_FAULTS.includes(failure?.kind ?? "");
}
