import { existsSync, realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import {
  createProject,
  defaultRoles,
  findProject,
  listProjects,
  type Project,
} from "../../desk/projects/project.ts";
import type { Repository } from "../../git/repository.ts";
import { findRepository, remoteUrls } from "../../git/repository.ts";
import { digest, slug } from "../../store/names.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import { defaultWorktreeRoot, isAway, knownBy, recogniseClone } from "./clones.ts";

/** A project, and the checkout of it that the user means. */
export interface OpenProject {
  project: Project & { repository: string; worktree_root: string };
  repository: Repository;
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
  return { project: withPaths(desk, project, repository, caller.env), repository };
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
  const project = withPaths(desk, { project: "unregistered" }, repository, caller.env);
  return { open: { project, repository }, isRegistered: false };
}

export async function openKnownProject(
  desk: Store,
  project: Project,
  env: NodeJS.ProcessEnv,
): Promise<OpenProject> {
  const folder = project.repository;
  const repository = folder && existsSync(folder) ? await findRepository(folder) : undefined;
  if (repository) return { project: withPaths(desk, project, repository, env), repository };

  const cause = folder ? `is at ${folder}, where there is no Git repository` : "names no repository";
  throw new Refusal("no-repository", `Project ${project.project} ${cause}.`, {
    hint: `Set repository in ${desk.path("work", project.project, "project.yaml")}. For this machine alone: deskmoot project configure ${project.project} --local --repository <folder>`,
  });
}

async function requireRepository(folder: string): Promise<Repository> {
  const repository = existsSync(folder) ? await findRepository(folder) : undefined;
  if (repository) return repository;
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
    (await recogniseClone(desk, repository, env, rows));
  if (project || faults.length === 0) return project;

  // The unreadable file may be this repository's, and a second project would run without its policy.
  for (const name of desk.names("work")) findProject(desk, name);
  return undefined;
}

function belongsTo({ repository: folder }: Project, { primary, checkout }: Repository): boolean {
  return folder !== undefined && existsSync(folder) && [primary, checkout].includes(realpathSync(folder));
}

async function register(desk: Store, repository: Repository, env: NodeJS.ProcessEnv): Promise<Project> {
  const known_by = await knownBy(repository);
  const plain = slug(basename(repository.primary), "project", 40);
  const distinct = `${plain}-${digest(repository.primary, 6)}`;
  // `desk` is the project of operator@desk.
  const names = plain === "desk" ? [distinct] : [plain, distinct];

  for (const name of names) {
    if (desk.names("work").some((taken) => taken !== name && taken.toLowerCase() === name)) continue;

    const project = withPaths(desk, { project: name }, repository, env);
    createProject(desk, { ...project, known_by, roles: defaultRoles(repository.branch ?? "main") });
    // Another run may have registered this repository, or another of the same name, just now.
    const stored = findProject(desk, name);
    if (stored && belongsTo(stored, repository)) return stored;
  }
  throw new Refusal("exists", `The project name ${distinct} is taken by another repository.`, {
    hint: `Correct repository in ${desk.path("work", distinct, "project.yaml")}.`,
  });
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
