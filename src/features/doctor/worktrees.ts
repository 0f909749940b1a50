import { basename, dirname } from "node:path";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import type { Project } from "../../desk/projects/project.ts";
import { isLive, taskName } from "../../desk/tasks/task.ts";
import { hasLiveProcess } from "../../engine/control.ts";
import { inspectProject } from "../../engine/projects/projects.ts";
import { isOver, runIdOf } from "../../engine/records/job.ts";
import { runLockFile } from "../../engine/records/run.ts";
import { loosePaths } from "../../engine/workspaces/writer.ts";
import { isOrphan } from "../../git/registrations.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { isLocked } from "../../store/lock.ts";
import { type Finding, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

const REVIEW_PREFIX = ".review-";

/** A project's linked worktrees, by their real paths. */
interface Linked {
  project: string;
  repository: string;
  worktreeRoot: string;
  paths: string[];
}

export async function examineWorktrees(survey: Survey): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const project of survey.projects.rows) {
    const linked = await linkedWorktrees(survey, project);
    if (linked) findings.push(...(await ofEndedTasks(survey, linked)), ...ofEndedReviews(survey, linked));
  }
  return findings;
}

async function linkedWorktrees({ desk, env }: Survey, stored: Project): Promise<Linked | undefined> {
  try {
    const { project, repository, worktree_root } = (await inspectProject(desk, stored, env)).project;
    const paths = (await listWorktrees(repository))
      .slice(1)
      .flatMap(({ path, missing }) => (missing || isOrphan(path) ? [] : [path]));
    return { project, repository, worktreeRoot: realPath(worktree_root), paths };
  } catch (error) {
    // The examination of repositories names the cause.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

async function ofEndedTasks({ desk, seats, tasks }: Survey, linked: Linked): Promise<Finding[]> {
  const own = tasks.rows.filter(({ project }) => project === linked.project);
  const busySeats = new Set(own.filter(isLive).map(({ assignee }) => assignee));
  const endedBySeat = new Map(
    own.filter((task) => task.landed || task.discarded).map((task) => [task.assignee, task]),
  );

  const findings: Finding[] = [];
  for (const { address, worktree } of seats.rows) {
    const task = endedBySeat.get(address);
    if (!task || busySeats.has(address) || !linked.paths.includes(realPath(worktree))) continue;
    if (task.run && isLocked(runLockFile(desk, task.run.root))) continue;

    const message = `Task ${taskName(task)} ${task.landed ? "has landed" : "was discarded"}, but its worktree ${worktree} remains`;
    const remove = commandLine("git", "-C", linked.repository, "worktree", "remove", worktree);
    const holdsWork = (await loosePaths(worktree)).length > 0;
    findings.push(
      holdsWork
        ? warning(`${message} and holds uncommitted work.`, `Commit or delete that work, then: ${remove}`)
        : warning(`${message}.`, remove),
    );
  }
  return findings;
}

function ofEndedReviews(survey: Survey, { repository, worktreeRoot, paths }: Linked): Finding[] {
  return paths
    .filter((path) => dirname(path) === worktreeRoot && basename(path).startsWith(REVIEW_PREFIX))
    .filter((path) => !needsWorktree(survey, basename(path).slice(REVIEW_PREFIX.length)))
    .map((path) =>
      warning(
        `No job uses the review worktree ${path}.`,
        commandLine("git", "-C", repository, "worktree", "remove", "--force", path),
      ),
    );
}

function needsWorktree({ desk, jobs }: Survey, id: string): boolean {
  if (isLocked(runLockFile(desk, runIdOf(id))) || hasLiveProcess(desk, id)) return true;
  return jobs.rows.some((job) => job.id === id && !isOver(job));
}
