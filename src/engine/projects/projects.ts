import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { digest, slug } from "../../base/names.ts";
import { foldersUpFrom, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import {
  createProject,
  defaultRoles,
  findProject,
  listProjects,
  type Project,
  projectFile,
} from "../../desk/projects/project.ts";
import { gitDirAt } from "../../git/layout.ts";
import { isOrphan } from "../../git/registrations.ts";
import { commonDir, findRepository, type Repository, remoteUrls } from "../../git/repository.ts";
import { worktreeOfBare } from "../../git/worktree-list.ts";
import type { Store } from "../../store/store.ts";
import { defaultWorktreeRoot, isAway, knownBy, recogniseClone, repairLinks, useLocally } from "./clones.ts";

/** A project, and the checkout of it that the user means. */
export interface OpenProject {
  project: Project & { repository: string; worktree_root: string };
  repository: Repository;
  /** The path of its `project.yaml`, for messages. */
  projectFile: string;
}

interface Caller {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** The project that `--repo` names, or that holds `cwd`. Registers nothing. */
export async function findProjectFor(
  desk: Store,
  repo: string | undefined,
  cwd: string,
  env = process.env,
): Promise<Project | undefined> {
  const named = await namedProject(desk, repo, { cwd, env });
  return named ?? projectOf(desk, await requireRepository(resolve(cwd, repo ?? "")), env);
}

/** As `findProjectFor`, but a repository is registered on first use. */
export async function openProject(
  desk: Store,
  repo: string | undefined,
  caller: Caller,
): Promise<OpenProject> {
  const named = await namedProject(desk, repo, caller);
  if (named) return openKnownProject(desk, named, caller.env);

  const repository = await requireRepository(resolve(caller.cwd, repo ?? ""));
  const project =
    (await projectOf(desk, repository, caller.env)) ?? (await register(desk, repository, caller.env));
  return repaired(opened(desk, project, repository, caller.env));
}

/** As `openProject`, for work that only reads: a repository that is no project stays so. */
export async function viewProject(
  desk: Store,
  repo: string | undefined,
  caller: Caller,
): Promise<{ open: OpenProject; isRegistered: boolean }> {
  if (await findProjectFor(desk, repo, caller.cwd, caller.env)) {
    return { open: await openProject(desk, repo, caller), isRegistered: true };
  }
  const repository = await requireRepository(resolve(caller.cwd, repo ?? ""));
  return { open: opened(desk, { project: "unregistered" }, repository, caller.env), isRegistered: false };
}

export async function openKnownProject(
  desk: Store,
  project: Project,
  env: NodeJS.ProcessEnv,
): Promise<OpenProject> {
  return repaired(await inspectProject(desk, project, env));
}

async function repaired(open: OpenProject): Promise<OpenProject> {
  await repairLinks(open.project);
  return open;
}

/** As `openKnownProject`, but it repairs nothing. */
export async function inspectProject(
  desk: Store,
  project: Project,
  env: NodeJS.ProcessEnv,
): Promise<OpenProject> {
  const folder = project.repository;
  const repository = folder && existsSync(folder) ? await findRepository(folder) : undefined;
  if (repository) return opened(desk, project, repository, env);

  const cause = folder ? `is at ${folder}, where there is no Git repository` : "names no repository";
  throw new Refusal("no-repository", `Project ${project.project} ${cause}.`, {
    hint: `Set repository in ${desk.path("work", project.project, "project.yaml")}. For this machine alone, run this at the top of the repository: deskmoot project configure ${project.project} --local --repository .`,
  });
}

async function requireRepository(folder: string): Promise<Repository> {
  const repository = existsSync(folder) ? await findRepository(folder) : undefined;
  if (repository) return repository;

  const orphan = foldersUpFrom(folder).find(isOrphan);
  if (orphan) {
    throw new Refusal("no-repository", `${orphan} is a worktree whose repository was moved or cloned anew.`, {
      hint: "Go to the repository and repeat the command. If that is a linked worktree too, run `git worktree repair` first.",
    });
  }
  const worktree = existsSync(folder) ? await worktreeOfBare(folder) : undefined;
  if (worktree) return requireRepository(worktree);
  throw new Refusal("no-repository", `${folder} is not inside a Git repository.`, {
    hint: "Go to your repository, or name it with --repo.",
  });
}

async function namedProject(
  desk: Store,
  repo: string | undefined,
  { cwd, env }: Caller,
): Promise<Project | undefined> {
  if (repo === undefined) return undefined;

  const projects = listProjects(desk).rows;
  const byName = projects.find(({ project }) => project === repo);
  if (byName) return foundAround(desk, byName, { cwd, env });
  if (existsSync(resolve(cwd, repo))) return undefined;

  for (const project of projects) {
    if (await hasRemote(project, repo)) return project;
  }
  const known = projects.map(({ project }) => project).join(", ") || "none";
  throw new Refusal("not-found", `${repo} is neither a project, a folder nor the remote of a project.`, {
    hint: `Give the path of its clone once, which registers it. Projects: ${known}.`,
  });
}

/** The project, with the caller's clone of it for its repository if the recorded one is not here. */
export async function foundAround(desk: Store, project: Project, { cwd, env }: Caller): Promise<Project> {
  const around = isAway(project) ? await findRepository(cwd) : undefined;
  return (around && (await recogniseClone(desk, around, env, [project]))) ?? project;
}

async function hasRemote({ repository }: Project, ownerAndName: string): Promise<boolean> {
  if (!repository || !existsSync(repository)) return false;
  const lastTwo = (url: string): string =>
    url
      .split(/[/:]/)
      .filter(Boolean)
      .slice(-2)
      .join("/")
      .replace(/\.git$/, "")
      .toLowerCase();
  return (await remoteUrls(repository)).some((url) => lastTwo(url) === lastTwo(ownerAndName));
}

async function projectOf(
  desk: Store,
  repository: Repository,
  env: NodeJS.ProcessEnv,
): Promise<Project | undefined> {
  const { rows, faults } = listProjects(desk);
  const project =
    rows.find((candidate) => belongsTo(candidate, repository)) ??
    (await projectOfSibling(desk, repository, env, rows)) ??
    (await recogniseClone(desk, repository, env, rows));
  if (project || faults.length === 0) return project;

  // The unreadable file may be this repository's, and a second project would run without its policy.
  for (const name of desk.names("work")) findProject(desk, name);
  return undefined;
}

function belongsTo({ repository: folder }: Project, { primary, checkout }: Repository): boolean {
  return folder !== undefined && existsSync(folder) && [primary, checkout].includes(realpathSync(folder));
}

/** Without a main checkout that they can name, only their common Git folder ties linked worktrees together. */
async function projectOfSibling(
  desk: Store,
  { checkout }: Repository,
  env: NodeJS.ProcessEnv,
  candidates: Project[],
): Promise<Project | undefined> {
  const common = realPath(await commonDir(checkout));
  for (const project of candidates) {
    const folder = project.repository;
    const gitDir = folder && gitDirAt(folder);
    if (!gitDir || !existsSync(gitDir) || realPath(await commonDir(folder)) !== common) continue;

    // Git has no record of a main checkout with a separate Git folder, and landing must know where it is.
    const isMain = realPath(gitDirAt(checkout) ?? checkout) === common;
    return isMain ? useLocally(desk, project, { repository: checkout }, env) : project;
  }
  return undefined;
}

/** The folder that stands for the whole repository, whichever of its worktrees is asked. */
async function homeOf({ primary }: Repository): Promise<string> {
  const common = realPath(await commonDir(primary));
  if (realPath(gitDirAt(primary) ?? common) === common) return primary;
  // As in `shop/.bare`, or else `shop.git`.
  return basename(common).startsWith(".") ? dirname(common) : common.replace(/\.git$/, "");
}

async function register(desk: Store, repository: Repository, env: NodeJS.ProcessEnv): Promise<Project> {
  const known_by = await knownBy(repository);
  const home = await homeOf(repository);
  const plain = slug(basename(home), "project", 40);
  const distinct = `${plain}-${digest(home, 6)}`;
  // `desk` is the project of operator@desk.
  const names = plain === "desk" ? [distinct] : [plain, distinct];

  for (const name of names) {
    if (desk.names("work").some((taken) => taken !== name && taken.toLowerCase() === name)) continue;

    const project = withPaths(desk, { project: name }, repository, env);
    createProject(desk, { ...project, known_by, roles: defaultRoles(repository.branch ?? "main") });
    // Another run may have registered this repository, or another of the same name, just now.
    const stored = findProject(desk, name);
    if (stored && belongsTo(stored, repository)) return stored;
    const sibling = stored && (await projectOfSibling(desk, repository, env, [stored]));
    if (sibling) return sibling;
  }
  throw new Refusal("exists", `The project name ${distinct} is taken by another repository.`, {
    hint: `Correct repository in ${desk.path("work", distinct, "project.yaml")}.`,
  });
}

function opened(desk: Store, project: Project, repository: Repository, env: NodeJS.ProcessEnv): OpenProject {
  return {
    project: withPaths(desk, project, repository, env),
    repository,
    projectFile: desk.path(projectFile(project.project)),
  };
}

function withPaths(
  desk: Store,
  project: Project,
  repository: Repository,
  env: NodeJS.ProcessEnv,
): OpenProject["project"] {
  return {
    ...project,
    repository: project.repository ?? repository.primary,
    worktree_root:
      project.worktree_root ?? defaultWorktreeRoot(desk, project.project, repository.primary, env),
  };
}
