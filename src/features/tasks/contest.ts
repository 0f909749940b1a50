import { Refusal } from "../../base/refusal.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { readJobs } from "../../engine/records/job.ts";
import { listRuns, readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { type Candidate, chosenIn, contestOptionsOf } from "./flow/candidates.ts";

/** The candidates of a task. */
interface Contest {
  /** The run in which they worked. */
  run: string;
  candidates: Candidate[];
  /** The one whose work the task's branch holds. */
  chosen?: number;
}

export function findContest(desk: Store, { project, id }: Task): Contest | undefined {
  let contest: Contest | undefined;
  for (const row of listRuns(desk).rows) {
    if (row.project !== project || row.task !== id) continue;

    const { candidates, pick } = contestOptionsOf(readRun(desk, row.id));
    if (!candidates) continue;
    const chosen = chosenIn(readJobs(desk, row.id)) ?? contest?.chosen;
    contest = { run: pick?.run ?? row.id, candidates, chosen };
  }
  return contest;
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
