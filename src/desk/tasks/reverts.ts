import { Refusal } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { openCommand } from "./rules.ts";
import type { Landed, Revert } from "./schema.ts";
import { isFinished, isLive, type Task, type TaskRow, taskName } from "./task.ts";

/** The task's last revert, until the task lands again or is closed. */
export function openRevert(task: TaskRow): Revert | undefined {
  return isFinished(task) ? undefined : task.reverts?.at(-1);
}

/** The same, until a run takes the task up. */
export function freshRevert(task: TaskRow): Revert | undefined {
  const revert = openRevert(task);
  return revert?.after === task.run?.root ? revert : undefined;
}

export function requireLanded(task: Task): Landed {
  if (task.landed) return task.landed;

  const name = taskName(task);
  const revert = openRevert(task);
  if (revert) {
    throw new Refusal("not-landed", `Task ${name} was reverted already, by ${short(revert.commit)}.`, {
      hint: `deskmoot run --task ${name}`,
    });
  }
  throw new Refusal("not-landed", `Task ${name} has not landed, so there is nothing to revert.`, {
    hint: isLive(task) ? `To set its work aside: deskmoot task discard ${name}` : openCommand(task),
  });
}

/** Refuses unless this is still the task's landing. */
export function requireSameLanding(task: Task, { commit }: Landed): void {
  if (requireLanded(task).commit === commit) return;
  throw new Refusal("replaced", `Task ${taskName(task)} has landed again since ${short(commit)}.`, {
    hint: `To revert that landing: deskmoot task revert ${taskName(task)}`,
  });
}

/** Opens the task again, with `assignee`. Nothing that let it land counts for the next landing. */
export function revertTask(task: Task, revert: Revert, assignee: string): Task {
  return {
    ...task,
    status: "in_progress",
    assignee,
    immediate_dispatch: assignee === task.assignee ? task.immediate_dispatch : undefined,
    done_when: task.done_when.map(({ proof: _proof, run: _run, ...criterion }) => criterion),
    checks: undefined,
    evidence: undefined,
    accepted: undefined,
    landed: undefined,
    reverts: [...(task.reverts ?? []), { ...revert, after: task.run?.root }],
  };
}

/** What a run has to tell its driver: the person's feedback and, in the first run after a revert, the reason. */
export function withRevertReason(task: Task, feedback: string | undefined): string | undefined {
  const revert = freshRevert(task);
  if (!revert) return feedback;

  const why = revert.reason ? `The reason: ${revert.reason}` : "No reason was given.";
  const news = `This task landed on ${revert.landed.target} and was reverted. Your folder holds the whole change again, so go on from it. ${why}`;
  return [feedback ?? "Mend the change that was reverted.", news].join("\n\n");
}

/** The tasks that build on this one, also through others. `waiting` have yet to finish. */
export function dependantsOf(id: string, tasks: TaskRow[]): { waiting: string[]; landed: string[] } {
  const reached = new Set([id]);
  for (const each of reached) {
    for (const task of tasks) if (task.depends_on?.includes(each)) reached.add(task.id);
  }
  const dependants = tasks.filter((task) => task.id !== id && reached.has(task.id));

  // One that has landed is finished, so those behind it do not wait.
  const held = new Set([id]);
  for (const each of held) {
    for (const task of dependants) if (!task.landed && task.depends_on?.includes(each)) held.add(task.id);
  }
  return {
    waiting: dependants.filter((task) => held.has(task.id) && isLive(task)).map(taskName),
    landed: dependants.filter((task) => task.landed).map(taskName),
  };
}
