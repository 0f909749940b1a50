import { Refusal } from "../../base/refusal.ts";
import { openCommand, requireText } from "./rules.ts";
import type { Criterion } from "./schema.ts";
import { isFinished, type Task, taskName } from "./task.ts";

/** What a task asks for. A field that is left out stays, and an empty body, source or list is removed. */
export interface BriefChange {
  title?: string;
  body?: string;
  source?: string;
  dependsOn?: string[];
  criteria?: string[];
}

export function amendTask(task: Task, { title, body, source, dependsOn, criteria }: BriefChange): Task {
  requireNotAbandoned(task);
  if (title !== undefined) requireText(title, "A title", "Say in a few words what is owed.");

  const done_when = criteria ? revisedCriteria(task.done_when, criteria) : task.done_when;
  if (task.status === "done" && done_when.some((criterion) => !task.done_when.includes(criterion))) {
    throw new Refusal("wrong-status", `Task ${taskName(task)} is done, so a new criterion needs its proof.`, {
      hint: `Add a further task, or: deskmoot task import ${task.project}/${task.id} --done-when <text> --proof <text>`,
    });
  }

  const depends_on = dependsOn ?? task.depends_on;
  return {
    ...task,
    title: title ?? task.title,
    body: replaced(task.body, body),
    source: replaced(task.source, source),
    depends_on: dependsOn?.length === 0 ? undefined : depends_on,
    done_when,
  };
}

/** Marks as done what was finished elsewhere. `proofs` pair with the criteria in order. */
export function importTask(
  task: Task,
  proofs: string[],
  brief: Pick<BriefChange, "criteria" | "source">,
): Task {
  requireNotAbandoned(task);
  const criteria = brief.criteria ? revisedCriteria(task.done_when, brief.criteria) : task.done_when;
  if (proofs.length !== criteria.length) {
    const message = `Each criterion of ${taskName(task)} needs one proof: ${criteria.length} needed, ${proofs.length} given.`;
    throw new Refusal("unproven", message, { hint: "Give one --proof for each criterion, in their order." });
  }
  for (const proof of proofs) requireText(proof, "A proof", "Name the commit, pull request or report.");

  return {
    ...task,
    status: "done",
    source: replaced(task.source, brief.source),
    done_when: criteria.map((criterion, index) => ({ ...criterion, proof: proofs[index], run: undefined })),
    blocker: undefined,
    deferred: undefined,
    discarded: undefined,
  };
}

/** A proof speaks of the words that it was given for, so only a criterion with the same words keeps it. */
function revisedCriteria(earlier: Criterion[], texts: string[]): Criterion[] {
  const unused = [...earlier];
  return texts.map((text) => {
    requireText(text, "A criterion", "Say what must be true when the task is done.");
    const index = unused.findIndex((criterion) => criterion.text === text);
    return (index >= 0 && unused.splice(index, 1)[0]) || { text };
  });
}

function replaced(stored: string | undefined, given: string | undefined): string | undefined {
  if (given === undefined) return stored;
  return given.trim() === "" ? undefined : given;
}

function requireNotAbandoned(task: Task): void {
  if (!isFinished(task) || task.status === "done") return;
  throw new Refusal("wrong-status", `Task ${taskName(task)} is ${task.status}, which is final.`, {
    hint: openCommand(task),
  });
}
