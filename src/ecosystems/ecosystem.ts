import { join } from "node:path";
import { findProgram } from "../base/paths.ts";

/** A project's folder as one commit holds it. Paths are relative to that folder. */
export interface ProjectFiles {
  /** Whether any of these files or folders exists, at any depth. */
  has(...paths: string[]): boolean;
  /** Every file. */
  paths: string[];
  /** Empty for a file that is not there. */
  text(path: string): Promise<string>;
  isExecutable(path: string): boolean;
  /** Where it lies in the repository. Empty at the top. */
  folder: string;
}

/** How a project is installed and tested, and the programs that its driver needs. */
export interface ProjectCommands {
  setup: string[];
  check: string[];
  tools: string[];
}

/** Something that the machine lacks, and that no change to the repository would bring. */
export interface Lack {
  /** One sentence. */
  cause: string;
  /** A command that works when pasted. */
  remedy?: string;
}

/** Where the tools of a confined program may keep things. Writers, readers and checks each have their own. */
export interface CacheFolders {
  worktree: string;
  isAgent: boolean;
  /** Goes with the worktree. */
  own: string;
  /** Lasts. Only setup writes it, but for a writer. */
  installs: string;
  /** `installs` where this program may write that, and otherwise `own`. */
  downloads: string;
  /** Where `own` appears under one path for every worktree. Only Linux has it, and only where `downloads` is `own`. */
  steady?: string;
  /** What was `own` to the `Prebuild` that this worktree was given. It is read-only. */
  prebuilt?: string;
  /** The user's, and so read-only. */
  home: string;
  usersCache: string;
}

/**
 * Links in `to`, a folder in one of our caches, to the `entries` of `from`. In those, `*` is any name without a
 * leading dot, and a last `**` is whatever `only` takes, at any depth.
 */
export interface CacheLinks {
  from: string;
  to: string;
  entries: string[];
  /** Of many entries, only these. It is given the path from `from`. */
  only?(path: string): boolean;
}

export interface CachePlan {
  env: Record<string, string>;
  links?: CacheLinks[];
  /** The same for folders that must not look like links. They appear in `steady`, and so only where that exists. */
  mounts?: CacheLinks[];
  /** A folder in `steady` that lasts for one command, and begins with a link to each file in `from`. */
  inMemory?: { from: string; to: string };
  /** Folders in `installs`, relative to it, of which each worktree sees its own. Only Linux can do this. */
  unshared?: string[];
}

/** A build of a project's dependencies alone. It sees none of the repository's code, so any commit can use it. */
export interface Prebuild {
  /** The files that decide what is built, by their paths in the repository. */
  inputs: Record<string, string>;
  /** The user's variables that do. */
  variables: RegExp;
  /** For how many days it serves. The machine's libraries and compilers change too, and no manifest tells of that. */
  days: number;
  /** What stands in for the repository's own code. It may change how much is built, but not how. */
  stubs(): Promise<Record<string, string>>;
  /** It starts in the project's folder, and `$built` is the top. */
  command: string;
  /** The folders that it may make, of which each check gets a copy. */
  outputs: string[];
  /** The folders in a check's `own` that `caches` fills from it. */
  seeded: string[];
}

/** What Deskmoot knows of one language's tools. */
export interface Ecosystem {
  /** The files that make a folder a project. */
  manifests?: string[];
  /** Undefined if the project is not of this kind. `env` is the user's. */
  commands(project: ProjectFiles, env: NodeJS.ProcessEnv): Promise<ProjectCommands | undefined>;
  /**
   * Undefined unless `workspace` has the folder `path` as a member. Else the checks to run in that folder, which
   * are those that the workspace's own may leave out.
   */
  memberChecks?(workspace: ProjectFiles, path: string, env: NodeJS.ProcessEnv): Promise<string[] | undefined>;
  /** Reads the output of a setup or check that failed. */
  lack?(output: string, project: ProjectFiles, env: NodeJS.ProcessEnv): Promise<Lack | undefined>;
  /** Globs for every file that this setup command reads, where it is certain to read no other. */
  setupInputs?(command: string, project: ProjectFiles): Promise<string[] | undefined>;
  /** Undefined unless this check would build its dependencies just as it does without the repository's code. */
  prebuild?(
    check: string,
    repository: () => Promise<ProjectFiles>,
    project: ProjectFiles,
  ): Promise<Prebuild | undefined>;
  /** Where its tools write inside the sandbox. It is asked for every job, with the worktree's top and its project. */
  caches?(folders: CacheFolders, projects: ProjectFiles[], env: NodeJS.ProcessEnv): Promise<CachePlan[]>;
}

/** Whether a shell said that it cannot find the program, in the words of dash, bash, zsh or env. */
export function isNotFound(program: string, output: string): boolean {
  const said = `(^|: )['‘]?${program}['’]?: ((command )?not found|No such file or directory)|command not found: ${program}$`;
  return new RegExp(said, "m").test(output);
}

/** The command that installs a package with this machine's package manager. */
export function systemInstall(
  names: { brew: string; "apt-get": string; dnf: string },
  env: NodeJS.ProcessEnv,
): string | undefined {
  if (findProgram("brew", env)) return `brew install ${names.brew}`;

  const sudo = process.getuid?.() === 0 ? "" : "sudo ";
  if (findProgram("dnf", env)) return `${sudo}dnf install -y ${names.dnf}`;
  if (!findProgram("apt-get", env)) return undefined;
  return `${sudo}apt-get update && ${sudo}apt-get install -y ${names["apt-get"]}`;
}

interface ToolFolder {
  /** Tells the tool where its folder is. */
  variable: string;
  /** The user's own folder. */
  users: string;
  /** The settings and the installed versions in it. */
  entries: string[];
}

/** For a folder in which a tool keeps toolchains or browsers: a job finds what the user or a setup has installed, and can add more. */
export function downloadedTools(
  { installs, downloads }: CacheFolders,
  { variable, users, entries }: ToolFolder,
): CachePlan {
  const name = variable.toLowerCase();
  const to = join(downloads, name);
  const sources = downloads === installs ? [users] : [users, join(installs, name)];
  return { env: { [variable]: to }, links: sources.map((from) => ({ from, to, entries })) };
}
