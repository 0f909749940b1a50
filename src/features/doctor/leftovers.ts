import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { RECORD_FOLDERS } from "../../desk/locate.ts";
import type { Project } from "../../desk/projects/project.ts";
import { isLive, taskName } from "../../desk/tasks/task.ts";
import { inspectProject } from "../../engine/projects/projects.ts";
import { isOver, runIdOf } from "../../engine/records/job.ts";
import { runLockFile } from "../../engine/records/run.ts";
import { hasLiveProcess, runState } from "../../engine/runs/control.ts";
import { loosePaths } from "../../engine/workspaces/prepared.ts";
import { isOrphan } from "../../git/registrations.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { entriesIn, namesIn } from "../../store/files.ts";
import { isLocked } from "../../store/lock.ts";
import { ABANDONED_AFTER_MS, gitFolders } from "./git.ts";
import { type DeskSurvey, type Finding, warning } from "./survey.ts";

export function examineRuns({ desk, runs, jobs }: DeskSurvey): Finding[] {
  const interrupted = runs.rows.filter((run) => runState(desk, run) === "interrupted");
  const resumable = new Set(interrupted.map(({ id }) => id));
  // A board job has a worker in place of a runner, and returns to the board if that dies.
  const unattended = jobs.rows.filter(
    (job) =>
      job.state !== "done" &&
      !job.board &&
      hasLiveProcess(desk, job.id) &&
      !isLocked(runLockFile(desk, job.root)),
  );

  return [
    ...interrupted.map(({ id, project, task }) =>
      warning(`Run ${id}${task ? ` of ${project}/${task}` : ""} was interrupted.`, `deskmoot resume ${id}`),
    ),
    ...unattended.map(({ id, root }) => {
      const cancel = `deskmoot job cancel ${id}`;
      const remedy = resumable.has(root)
        ? `Take it over with deskmoot resume ${root}, or end it with ${cancel}`
        : cancel;
      return warning(`Job ${id} has a live process, but no runner.`, remedy);
    }),
  ];
}

const REVIEW_PREFIX = ".review-";

/** A project's linked worktrees, by their real paths. */
interface Linked {
  project: string;
  repository: string;
  worktreeRoot: string;
  paths: string[];
}

export async function examineWorktrees(survey: DeskSurvey): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const project of survey.projects.rows) {
    const linked = await linkedWorktrees(survey, project);
    if (linked) findings.push(...(await ofEndedTasks(survey, linked)), ...ofEndedReviews(survey, linked));
  }
  return findings;
}

async function linkedWorktrees({ desk, env }: DeskSurvey, stored: Project): Promise<Linked | undefined> {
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

async function ofEndedTasks({ desk, seats, tasks }: DeskSurvey, linked: Linked): Promise<Finding[]> {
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
    const loose = await loosePaths(worktree).catch((error: unknown) => {
      if (existsSync(worktree)) throw error;
    });
    // Its run may have removed it since it was listed.
    if (!loose) continue;
    findings.push(
      loose.length > 0
        ? warning(`${message} and holds uncommitted work.`, `Commit or delete that work, then: ${remove}`)
        : warning(`${message}.`, remove),
    );
  }
  return findings;
}

function ofEndedReviews(survey: DeskSurvey, { repository, worktreeRoot, paths }: Linked): Finding[] {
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

function needsWorktree({ desk, jobs }: DeskSurvey, id: string): boolean {
  if (isLocked(runLockFile(desk, runIdOf(id))) || hasLiveProcess(desk, id)) return true;
  return jobs.rows.some((job) => job.id === id && !isOver(job));
}

/** The names that a killed write leaves: of a record, and of a shortened log. */
const DRAFT = /^(?:\.\d+\.[a-z0-9]+|std(?:out|err)\.\d+)\.tmp$/;
/** What Git is given to work in, in the system's temporary folder. */
const SCRATCH = /^deskmoot-(git|merge|snapshot)-/;
// A Desk can share its folder with a repository, so only its own folders are searched.
const SEARCHED = [...RECORD_FOLDERS, ".atdd-flow", ".deskmoot"];

export async function examineTemporaryFiles(survey: DeskSurvey): Promise<Finding[]> {
  const { desk } = survey;
  const ofGit = await gitFolders(survey);
  const trees = [...SEARCHED.map((name) => desk.path(name)), ...ofGit.map((each) => join(each, "deskmoot"))];
  const drafts = [
    ...[desk.root, ...ofGit].flatMap((folder) => draftsIn(folder, { recursive: false })),
    ...trees.flatMap((folder) => draftsIn(folder, { recursive: true })),
  ];
  const left = (path: string, ...remove: string[]): Finding =>
    warning(`A killed write left the temporary file ${path}.`, commandLine(...remove, path));
  return [
    ...drafts.filter(isAbandoned).map((path) => left(path, "rm")),
    ...scratchesIn(survey.env.TMPDIR ?? "/tmp")
      .filter(isAbandoned)
      .map((path) => left(path, "rm", "-r")),
  ];
}

function scratchesIn(folder: string): string[] {
  const paths = namesIn(folder)
    .filter((name) => SCRATCH.test(name))
    .map((name) => join(folder, name));
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.());
}

function draftsIn(folder: string, { recursive }: { recursive: boolean }): string[] {
  return entriesIn(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (DRAFT.test(entry.name)) return path;
    return recursive && entry.isDirectory() ? draftsIn(path, { recursive }) : [];
  });
}

function isAbandoned(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS;
}
