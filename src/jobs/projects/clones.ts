import { existsSync } from "node:fs";
import { join } from "node:path";
import { dataFolder } from "../../desk/locate.ts";
import { localPaths, setLocalPaths } from "../../desk/projects/local-paths.ts";
import { listProjects, type Project, readProject, updateProject } from "../../desk/projects/project.ts";
import { identityOf } from "../../git/identity.ts";
import { findRepository, type Repository, resolveCommit } from "../../git/repository.ts";
import { digest } from "../../store/names.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import { readJobs } from "../records/job.ts";
import { listRoots } from "../records/root.ts";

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
  return repository !== undefined && !existsSync(repository);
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
  const last = listRoots(desk).rows.findLast((root) => root.project === project && root.task);
  const places = last ? readJobs(desk, last.id).map(({ place }) => place) : [];
  const start = places.find((place) => place?.kind === "branch")?.start;
  return start !== undefined && (await resolveCommit(checkout, start)) !== undefined;
}

/** Gives a project paths of this machine's own. The recorded worktree root stays only where it exists. */
export function useLocally(
  desk: Store,
  { project: name, worktree_root: current }: Project,
  given: { repository?: string; worktree_root?: string },
  env: NodeJS.ProcessEnv,
): Project {
  const kept = localPaths(desk).has(name) || (current && existsSync(current)) ? current : undefined;
  const worktree_root =
    given.worktree_root ?? kept ?? defaultWorktreeRoot(desk, name, given.repository ?? "", env);
  setLocalPaths(desk, name, { repository: given.repository, worktree_root });
  return readProject(desk, name);
}
