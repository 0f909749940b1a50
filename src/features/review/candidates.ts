import { isInteractive } from "../../agents/adapters.ts";
import { Refusal } from "../../base/refusal.ts";
import { lastWords, openObjections, readReviews } from "../../desk/tasks/reviews.ts";
import type { Task } from "../../desk/tasks/task.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import type { Store } from "../../store/store.ts";
import { chooseAgents } from "../tasks/choose-agents.ts";
import { entryOf } from "../tasks/flow/run-options.ts";
import type { ReviewOptions } from "./flow/options.ts";

interface Wanted {
  task: Task;
  head: string;
  authors: string[];
  /** The reviewers that the task's policy requires. */
  required: string[];
  /** The one that the coordinator asked for. */
  named: string | undefined;
  inPane: boolean;
}

/** Who may review, strongest first: one whose word the gate awaits, else all who wrote none of the work. */
export function reviewCandidates(
  desk: Store,
  wanted: Wanted,
  env: NodeJS.ProcessEnv,
): Pick<ReviewOptions, "candidates" | "notices"> {
  const { task, authors, required, named, inPane } = wanted;
  const reviewers = named === undefined ? required : [named];
  const staff = chooseAgents(desk, { project: task.project, reviewers, writers: authors }, env);

  const isAble = (name: string): boolean =>
    !inPane || isInteractive(requireAgent(desk, name, env).adapter.runtime);
  const wrote = (name: string): boolean =>
    authors.some((author) => entryOf(staff, author) === entryOf(staff, name));

  const judges = staff.judges ?? [];
  const known = [...judges, ...reviewers].filter(isAble);
  const awaited = named ?? awaitedReviewers(desk, wanted).find((name) => known.includes(name));
  const able = (awaited === undefined ? judges : [awaited]).filter(isAble);
  if (able.length === 0) {
    const message = `A review in a pane needs an interactive agent, unlike ${awaited ?? judges.join(", ")}.`;
    throw new Refusal("not-interactive", message, { hint: "Leave out --application and --placement." });
  }

  const outsiders = able.filter((name) => !wrote(name));
  return {
    candidates: outsiders.length > 0 ? outsiders : able,
    notices:
      outsiders.length > 0 ? [] : ["The reviewer is a fresh session of an agent that wrote this work."],
  };
}

/** Only its own later word ends a reviewer's objection, so that one is asked first. */
function awaitedReviewers(desk: Store, { task, head, required }: Wanted): string[] {
  const reviews = readReviews(desk, task.project, task.id);
  const heard = lastWords(reviews.filter(({ delivery_head }) => delivery_head === head));
  const longestUnheard = required.toSorted((a, b) =>
    (heard.get(a)?.created_at ?? "").localeCompare(heard.get(b)?.created_at ?? ""),
  );
  return [...openObjections(reviews, head).map(({ reviewer }) => reviewer.model), ...longestUnheard];
}
