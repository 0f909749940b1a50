import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import type { Project } from "../../desk/projects/project.ts";
import { isLive } from "../../desk/tasks/task.ts";
import { findOrphans, type Orphan } from "../../engine/projects/clones.ts";
import { inspectProject } from "../../engine/projects/projects.ts";
import { gitVersion, isTooOld, staleLockHint } from "../../git/git.ts";
import { gitDirAt } from "../../git/layout.ts";
import { OLDEST_VERSION } from "../../git/process.ts";
import { commonDir } from "../../git/repository.ts";
import { namesIn } from "../../store/files.ts";
import { filesAt } from "../gc/leftovers.ts";
import { isThrowaway } from "../gc/worktrees.ts";
import { type DeskSurvey, type Finding, fault, ok, warning } from "./survey.ts";

export async function examineGit(): Promise<Finding[]> {
  const version = await gitVersion();
  const remedy = `Install Git ${OLDEST_VERSION} or later.`;
  if (version === undefined) return [fault("Git is not installed, or is not on PATH.", remedy)];
  return [isTooOld(version) ? fault(`Git ${version} is too old.`, remedy) : ok(`Git ${version}`)];
}

export async function examineRepositories(survey: DeskSurvey): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const project of survey.projects.rows) {
    // A project that only keeps tasks and mail needs none.
    if (project.repository !== undefined) findings.push(...(await examineRepository(survey, project)));
  }
  return findings;
}

async function examineRepository({ desk, env, tasks }: DeskSurvey, project: Project): Promise<Finding[]> {
  try {
    const open = (await inspectProject(desk, project, env)).project;
    return (await findOrphans(open)).map((orphan) => describeOrphan(open.project, open.repository, orphan));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const stopsWork = tasks.rows.some((task) => task.project === project.project && isLive(task));
    return [(stopsWork ? fault : warning)(error.message, error.hint ?? "Restore the repository.")];
  }
}

function describeOrphan(project: string, repository: string, { path, canRelink }: Orphan): Finding {
  if (canRelink) {
    return warning(
      `The worktree ${path} still names the place from which ${repository} was moved.`,
      commandLine("deskmoot", "project", "configure", project, "--local", "--repository", repository),
    );
  }
  const message = `The worktree ${path} belonged to an earlier clone of ${project}`;
  if (isThrowaway(path)) return warning(`${message}.`, "deskmoot gc");
  return warning(
    `${message}, and may hold the only copy of its work.`,
    `Copy what you need from it, then: ${commandLine("rm", "-rf", path)}`,
  );
}

/** A younger file may belong to a write that is under way. */
export const ABANDONED_AFTER_MS = 60_000;

/** The Git folders of the Desk and of its projects. */
export async function gitFolders({ desk, projects }: DeskSurvey): Promise<string[]> {
  const checkouts = [desk.root, ...projects.rows.flatMap(({ repository }) => repository ?? [])];
  const present = checkouts.filter((checkout) => existsSync(gitDirAt(checkout) ?? ""));
  return [...new Set(await Promise.all(present.map(commonDir)))];
}

export async function examineGitLocks(survey: DeskSurvey): Promise<Finding[]> {
  return (await gitFolders(survey))
    .flatMap((folder) => [
      ...[folder, ...within(join(folder, "worktrees"))]
        .flatMap((gitDir) => [gitDir, join(gitDir, "reftable")])
        .flatMap(within)
        .filter(isGitLock)
        .flatMap(filesAt),
      ...filesAt(join(folder, "refs")).filter(({ path }) => isGitLock(path)),
    ])
    .filter(({ mtimeMs }) => Date.now() - mtimeMs > ABANDONED_AFTER_MS)
    .map(({ path }) => warning(`Git's lock ${path} is over a minute old.`, staleLockHint(path)));
}

function within(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

function isGitLock(path: string): boolean {
  // Git writes packed-refs.new under that lock, and refuses to go on while either file is there.
  return /(\.lock|\/packed-refs\.new)$/.test(path) && !path.endsWith("/deskmoot.lock");
}
