import type { Task } from "../../desk/tasks/task.ts";
import { readJobs } from "../../engine/records/job.ts";
import { jobsOf } from "../../engine/records/job-schema.ts";
import { isForeign } from "../../engine/records/run.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import type { Store } from "../../store/store.ts";
import { findContest, writersOf } from "./contest.ts";
import { briefOf } from "./flow/brief.ts";
import { chosenIn, withoutLosers } from "./flow/candidates.ts";
import { closingNotesOf } from "./flow/closing-notes.ts";
import { lastRedIn } from "./flow/earlier-red.ts";
import { type TaskRunOptions, taskRunOptionsOf, writersIn } from "./flow/run-options.ts";
import { amendmentTo, guidanceIn, wordsTo } from "./flow/steering.ts";
import { unheardWords } from "./steering.ts";

/** Who wrote the task's branch, in which session, and what they and people said, up to the end of its last run. */
export function historyOf(desk: Store, task: Task): TaskRunOptions["history"] {
  const run = lastRunOf(desk, task);
  const options = run && taskRunOptionsOf(run);
  const { evidence } = task;
  if (!run || !options) return { writers: [], guidance: [], evidence };

  const { history, feedback } = options;
  const jobs = withoutLosers(readJobs(desk, run.id));
  const turns = jobsOf("implement", jobs);
  const attempts = turns.flatMap((job) => job.attempts);
  const unheard = unheardWords(desk, run);
  const heard = wordsTo(run, history.unheard).filter(({ id }) => !unheard.some((each) => each.id === id));
  const said = [
    feedback,
    ...(run.answers ?? []).map(({ text }) => text),
    ...turns.map((job) => job.reopened?.instructions),
    ...guidanceIn(heard),
  ];

  const { notes, denials } = closingNotesOf(turns, history);

  // A run that stopped before it had taken a candidate may have left either's work on the branch.
  const contest = run.options.candidates && !chosenIn(jobs) ? findContest(desk, task) : undefined;
  const possible = contest
    ? [contest.chosen, contest.arriving?.chosen].flatMap((number) => writersOf(contest, number))
    : [];

  return {
    notes,
    denials,
    evidence,
    red: lastRedIn(jobs) ?? history.red,
    writers: [...new Set([...possible, ...history.writers, ...writersIn(attempts)])],
    guidance: [...history.guidance, ...said.flatMap((text) => text || [])],
    // The task may have been amended again since, and it keeps the attachments itself.
    unheard: unheard.map(({ id, text, amended }) => ({
      id,
      text,
      ...(amended && amendmentTo(briefOf(task))),
    })),
    // A session goes on only in the folder where it began, and only a seat keeps its folder.
    session: isForeign(desk, run)
      ? undefined
      : (turns.flatMap((job) => (job.seat ? job.attempts : [])).findLast(({ session }) => session)?.session ??
        history.session),
  };
}
