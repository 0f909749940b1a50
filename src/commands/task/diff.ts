import { readProject } from "../../desk/project.ts";
import { findSeat } from "../../desk/seat.ts";
import { readTask, type Task, taskName } from "../../desk/task.ts";
import { targetOf } from "../../flows/deliver/subject.ts";
import { changedFiles, diffText } from "../../git/changes.ts";
import { branchTip, resolveCommit } from "../../git/repository.ts";
import { type OpenProject, openKnownProject } from "../../jobs/projects.ts";
import { measureBranch } from "../../jobs/workspaces/delivery.ts";
import { hasWorktree, loosePaths } from "../../jobs/workspaces/writer.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../command.ts";
import type { Context } from "../context.ts";
import { field } from "../fields.ts";

const DIFF_BYTES = 32 * 1024 * 1024;

export default defineCommand({
  input: { task: field.task(), stat: field.flag("List the files only") },
  examples: ["deskmoot task diff shop retry-bug", "deskmoot task diff shop/retry-bug --stat"],
  async run({ task: name, stat }, context) {
    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    const open = await openKnownProject(desk, readProject(desk, task.project), context.env);
    const { repository } = open.project;

    const { base, commit } = await rangeOf(desk, open, task, context);
    const files = await changedFiles(repository, base, commit);
    if (stat) return { base, commit, files };

    const { text, omitted } = await diffText(repository, base, commit, DIFF_BYTES);
    if (omitted.length > 0)
      context.warn(`Over 32 MB, so ${omitted.length} files are left out. See git diff ${base} ${commit}`);
    return { base, commit, files, diff: text };
  },
  text({ files, diff }, view) {
    if (diff === undefined)
      return view.columns(files.map(({ path, added, removed }) => [path, `+${added}`, `-${removed}`]));
    const painted = diff.replace(/^[-+@].*/gm, (line) =>
      (line[0] === "+" ? view.green : line[0] === "-" ? view.red : view.cyan)(line),
    );
    return painted.replace(/\n$/, "");
  },
});

async function rangeOf(
  desk: Store,
  open: OpenProject,
  task: Task,
  context: Context,
): Promise<{ base: string; commit: string }> {
  const { repository } = open.project;
  const beforeLanding = task.landed && (await resolveCommit(repository, `${task.landed.commit}^`));
  if (task.landed && beforeLanding) return { base: beforeLanding, commit: task.landed.commit };

  const seat = task.assignee === undefined ? undefined : findSeat(desk, task.assignee);
  if (!seat || !(await branchTip(repository, seat.branch))) {
    throw new Refusal("no-branch", `Task ${taskName(task)} has no branch yet.`, {
      hint: `deskmoot run --task ${taskName(task)}`,
    });
  }
  if ((await hasWorktree(repository, seat.worktree)) && (await loosePaths(seat.worktree)).length > 0) {
    context.warn(`${seat.worktree} also holds uncommitted work, which is not shown.`);
  }
  return measureBranch(repository, {
    branch: seat.branch,
    target: targetOf(open, task, undefined),
    remote: task.pull_request?.remote,
    checks: [],
  });
}
