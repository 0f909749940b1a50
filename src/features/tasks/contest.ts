import { Refusal } from "../../base/refusal.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { readJobs } from "../../engine/records/job.ts";
import { jobsOf } from "../../engine/records/job-schema.ts";
import { listRuns, readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { type Candidate, chosenIn, contestOptionsOf } from "./flow/candidates.ts";
import { writersIn } from "./flow/run-options.ts";

/** The candidates of a task. */
interface Contest {
  /** The run in which they worked. */
  run: string;
  candidates: Candidate[];
  /** The one whose work the task's branch holds. */
  chosen?: number;
  /** One that was being put there when its run stopped. Only Git knows whether the branch has moved. */
  arriving?: { chosen: number; source: string };
  /** Who wrote each one's work, before and after it was chosen. */
  writers: { number: number | undefined; agent: string }[];
}

export function findContest(desk: Store, { project, id }: Pick<Task, "project" | "id">): Contest | undefined {
  let contest: Contest | undefined;
  for (const row of listRuns(desk).rows) {
    if (row.project !== project || row.task !== id) continue;

    const { candidates, pick } = contestOptionsOf(readRun(desk, row.id));
    if (candidates) contest ??= { run: pick?.run ?? row.id, candidates, writers: [] };
    if (!contest) continue;

    const jobs = readJobs(desk, row.id);
    const [adoption] = jobsOf("adopt", jobs);
    const chosen = chosenIn(jobs) ?? pick?.replaces ?? contest.chosen;
    contest.chosen = chosen;
    if (adoption) contest.arriving = adoption.state === "done" ? undefined : adoption;
    for (const { candidate: number = chosen, attempts } of jobsOf("implement", jobs))
      contest.writers.push(...writersIn(attempts).map((agent) => ({ number, agent })));
  }
  return contest;
}

export function writersOf({ writers }: Contest, wanted: number | undefined): string[] {
  return [...new Set(writers.filter(({ number }) => number === wanted).map(({ agent }) => agent))];
}

export function requireContest(desk: Store, task: Task): Contest {
  const contest = findContest(desk, task);
  if (contest) return contest;
  throw new Refusal("no-candidates", `Task ${taskName(task)} has had no candidates.`, {
    hint: 'A new task gets them with: deskmoot run "<goal>" --candidates N',
  });
}

/** `name` is a candidate's number, or its agent if that has only one. */
export function namedCandidate({ candidates }: Contest, name: string): Candidate {
  const numbered = candidates.find(({ number }) => String(number) === name);
  const [found, another] = numbered ? [numbered] : candidates.filter(({ agent }) => agent === name);
  if (found && !another) return found;

  const hint = `Give one of these numbers: ${candidates.map(({ number, agent }) => `${number} (${agent})`).join(", ")}.`;
  throw another
    ? new Refusal("ambiguous", `${name} made several of the candidates.`, { hint })
    : new Refusal("not-found", `There is no candidate ${name}.`, { hint });
}
