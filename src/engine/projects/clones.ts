import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { foldersUpFrom, isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { dataFolder } from "../../desk/locate.ts";
import { localPaths, setLocalPaths } from "../../desk/projects/local-paths.ts";
import { listProjects, type Project, readProject, updateProject } from "../../desk/projects/project.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { isOrphan, listWorktreeRegistrations, lostRegistration, relink } from "../../git/registrations.ts";
import { findRepository, identityOf, type Repository, resolveCommit } from "../../git/repository.ts";
import { namesIn } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { readJobs } from "../records/job.ts";
import { listRuns } from "../records/run.ts";

export function defaultWorktreeRoot(
  desk: Store,
  project: string,
  repository: string,
  env: NodeJS.ProcessEnv,
): string {
  return join(dataFolder(env), "worktrees", `${project}-${digest(desk.root + repository, 6)}`);
}

/** What a project records so that another machine can tell a clone of it. */
export async function knownBy(repository: Repository): Promise<Project["known_by"]> {
  const { remotes, root_commit } = await identityOf(repository);
  return remotes[0] || root_commit ? { remote: remotes[0], root_commit } : undefined;
}

/** Before a Desk travels, notes `known_by` for each project that lacks it and has its repository here. */
export async function identifyProjects(desk: Store): Promise<void> {
  for (const project of listProjects(desk).rows) {
    if (project.known_by || !project.repository || isAway(project)) continue;

    // A repository that Git cannot read must not keep the Desk from syncing.
    const repository = await findRepository(project.repository).catch(() => undefined);
    const known_by = repository && (await knownBy(repository));
    if (known_by) updateProject(desk, project.project, (current) => ({ ...current, known_by }));
  }
}

export function isAway({ repository }: Project): boolean {
  return repository !== undefined && isGone(repository);
}

/** An editor or a file manager may make the folder of a moved repository again, with no Git in it. */
export function isGone(checkout: string): boolean {
  if (!existsSync(checkout) || isOrphan(checkout)) return true;
  return !foldersUpFrom(checkout).some((folder) => existsSync(join(folder, ".git")));
}

/** If this is a clone of a project whose repository is not here, it becomes that project's on this machine. */
export async function recogniseClone(
  desk: Store,
  repository: Repository,
  env: NodeJS.ProcessEnv,
  candidates: Project[],
): Promise<Project | undefined> {
  const away = candidates.filter(isAway);
  if (away.length === 0) return undefined;

  const { remotes, root_commit } = await identityOf(repository);
  const byRemote = away.filter(({ known_by }) => known_by?.remote && remotes.includes(known_by.remote));
  const byCommit = away.filter(({ known_by }) => root_commit && known_by?.root_commit === root_commit);
  for (const project of away.filter(({ known_by }) => !known_by)) {
    if (await hasWorkedOn(desk, project, repository)) byCommit.push(project);
  }

  const [match, rival] = byRemote.length > 0 ? byRemote : byCommit;
  if (!match) return undefined;
  if (rival) {
    const message = `${repository.primary} may be a clone of ${match.project} or of ${rival.project}.`;
    throw new Refusal("ambiguous", message, {
      hint: "deskmoot project configure <project> --local --repository .",
    });
  }
  return useLocally(desk, match, { repository: repository.primary }, env);
}

/** For a project that was written by hand: whether the clone has the commit that its last run began from. */
async function hasWorkedOn(desk: Store, { project }: Project, { checkout }: Repository): Promise<boolean> {
  const last = listRuns(desk).rows.findLast((run) => run.project === project && run.task);
  const places = last ? readJobs(desk, last.id).map(({ place }) => place) : [];
  const start = places.find((place) => place?.kind === "branch")?.start;
  return start !== undefined && (await resolveCommit(checkout, start)) !== undefined;
}

/** Gives a project paths of this machine's own. The recorded worktree root stays only where it exists. */
export async function useLocally(
  desk: Store,
  project: Project,
  given: { repository?: string; worktree_root?: string },
  env: NodeJS.ProcessEnv,
): Promise<Project> {
  const { project: name, worktree_root: current } = project;
  const { repository } = given;
  const hasOwnPaths = localPaths(desk).has(name);
  const worktree_root =
    given.worktree_root ??
    (repository && rootMovedAlong(project, repository)) ??
    (hasOwnPaths || (current && existsSync(current)) ? current : undefined) ??
    defaultWorktreeRoot(desk, name, repository ?? "", env);
  const worktrees = repository && !hasOwnPaths ? await seatsThatStay(desk, project, repository) : undefined;
  setLocalPaths(desk, name, { repository, worktree_root, worktrees });

  const here = readProject(desk, name);
  if (repository) await repairLinks(here);
  return here;
}

/** Worktrees that lay in or beside the repository may have been moved with it. */
function rootMovedAlong({ repository, worktree_root }: Project, movedTo: string): string | undefined {
  if (!repository || !worktree_root || existsSync(worktree_root)) return undefined;
  const root = resolve(movedTo, relative(repository, worktree_root));
  return orphansIn(root).length > 0 ? root : undefined;
}

/** Seats' worktrees outside the project's folders, which a moved repository still knows at the same place. */
async function seatsThatStay(
  desk: Store,
  { project, worktree_root }: Project,
  repository: string,
): Promise<Record<string, string> | undefined> {
  const known = new Set((await listWorktreeRegistrations(repository)).map(({ path }) => path));
  const staying = listSeats(desk, project)
    .rows.map(({ worktree }) => worktree)
    .filter((path) => existsSync(path) && known.has(realPath(path)))
    .filter((path) => !worktree_root || !isWithin(worktree_root, path));
  return staying.length > 0 ? Object.fromEntries(staying.map((path) => [path, path])) : undefined;
}

/** A worktree that has lost its repository. */
export interface Orphan {
  path: string;
  /** The repository was moved, and still knows it. Otherwise it belonged to an earlier clone. */
  canRelink: boolean;
}

function orphansIn(folder: string): string[] {
  return namesIn(folder)
    .map((name) => join(folder, name))
    .filter(isOrphan);
}

export async function findOrphans({ repository, worktree_root }: Project): Promise<Orphan[]> {
  if (!repository) return [];
  const registered = (await listWorktreeRegistrations(repository)).map(({ path }) => path).filter(isOrphan);
  const paths = new Set([...registered, ...(worktree_root ? orphansIn(realPath(worktree_root)) : [])]);

  const orphans: Orphan[] = [];
  for (const path of paths) {
    orphans.push({ path, canRelink: (await lostRegistration(repository, path)) !== undefined });
  }
  return orphans;
}

/** Links the worktrees of a moved repository to it again, with all that is uncommitted in them. */
export async function repairLinks(project: Project): Promise<void> {
  const { repository } = project;
  for (const { path, canRelink } of await findOrphans(project)) {
    if (repository && canRelink) await withRepositoryLock(repository, () => relink(repository, path));
  }
}
