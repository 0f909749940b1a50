import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, delimiter, isAbsolute, join, resolve } from "node:path";
import type { Adapter, Launch, LaunchRequest, StateFolder } from "../../agents/adapter.ts";
import { agentHomes, needsOf } from "../../agents/adapters.ts";
import { findProgram, foldersUpFrom, isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { atddBunManifest } from "../../desk/projects/atdd-bun.ts";
import type { HookSandbox } from "../../git/stage.ts";
import { cacheAccess } from "../../process/sandbox/caches.ts";
import { sandboxCommand } from "../../process/sandbox/command.ts";
import {
  hiddenCredentials,
  settingsWithoutLogins,
  withoutSecrets,
} from "../../process/sandbox/credentials.ts";
import { deskAccess } from "../../process/sandbox/desk-requests.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import {
  checkoutRules,
  deskmootPlaces,
  findPlaces,
  grantedPlaces,
  hiddenEnvFiles,
  readableGitFolders,
  socketPlaces,
  temporaryPlaces,
} from "../../process/sandbox/places.ts";
import { gitAccess } from "../../process/sandbox/private-git.ts";
import { readAllSettings } from "../../process/sandbox/private-git-config.ts";
import { privateGitOf } from "../../process/sandbox/private-git-files.ts";
import { importJobCommits } from "../../process/sandbox/private-git-import.ts";
import {
  layOut,
  type PathRule,
  ruleAt,
  rulesFor,
  type SandboxAccess,
  type SandboxRequest,
  type Started,
} from "../../process/sandbox/rules.ts";
import { noteWithheld, startedFile } from "../../process/sandbox/withheld.ts";
import { namesIn } from "../../store/files.ts";
import { isAgentJob } from "../records/agent-job.ts";
import type { Work } from "../work.ts";

interface ConfinedProgram {
  argv: string[];
  env: Record<string, string>;
  /** What this program needs beyond any job's rights, such as an agent's login. */
  needs?: SandboxAccess[];
  /** Variables that it gets though they look like secrets. */
  keeps?: string[];
}

export function sandboxRequestFor(
  { desk, env, run, job }: Work,
  { purpose, worktree, folder }: Pick<SandboxRequest, "purpose" | "worktree" | "folder">,
): SandboxRequest {
  const isWriters = job.place?.kind === "branch" && job.place.worktree === worktree;
  const side = isWriters ? "writer" : purpose === "agent" ? "reader" : "check";
  const mayWrite = isAgentJob(job) && (job.autonomy ?? "read") !== "read";
  const usersFolder = job.place?.kind === "folder" ? (mayWrite ? "write" : "read") : undefined;
  const unseen = job.unseen && {
    unseenBranches: job.unseen,
    unseenRecords: [desk.path(`jobs/${run.id}`)],
  };
  const { project, site } = run;
  return { desk, env, project, site, purpose, side, worktree, usersFolder, folder, ...unseen };
}

/** The program as it is started inside the sandbox, or as it is where that is off. */
export async function confine(
  sandboxRequest: SandboxRequest,
  program: ConfinedProgram,
): Promise<Pick<ConfinedProgram, "argv" | "env">> {
  const grants = readGrants(sandboxRequest);
  if (!grants) return { argv: program.argv, env: program.env };

  const { folder } = sandboxRequest;
  mkdirSync(folder, { recursive: true });
  const parts = [
    ...(await Promise.all([
      gitAccess(sandboxRequest),
      cacheAccess(sandboxRequest),
      deskAccess(sandboxRequest),
    ])),
    ...(program.needs ?? []),
  ];

  const kept = withoutSecrets(sandboxRequest, program.env, [...grants.env, ...(program.keeps ?? [])]);
  const places = findPlaces(sandboxRequest);
  const granted = grantedPlaces(sandboxRequest, grants, places);
  const temporary = temporaryPlaces(sandboxRequest, program.argv, kept);
  const settings = settingsWithoutLogins(sandboxRequest, readableGitFolders(sandboxRequest, places));
  const started = startedFile(folder);
  writeFileSync(started, "");

  // What is shown only to undo a cover must not make part of a granted folder read-only.
  const narrowsGrant = ({ path, access }: PathRule): boolean =>
    access === "read" && granted.some((grant) => isWithin(realPath(grant.path), realPath(path)));
  const rules = [
    ...(temporary.rules ?? []).filter((rule) => !narrowsGrant(rule)),
    ...socketPlaces(sandboxRequest, kept),
    ...hiddenCredentials(sandboxRequest, grants.env, agentHomes(sandboxRequest.env)),
    ...settings.flatMap((part) => part.rules ?? []),
    ...checkoutRules(sandboxRequest, places.neighbours),
    ...hiddenEnvFiles(sandboxRequest, places),
    ...granted,
    ...deskmootPlaces(sandboxRequest, places),
    ...gatePlaces(sandboxRequest, program.argv),
    ...parts.flatMap((part) => part.rules ?? []),
    ...rulesFor("write", [started]),
  ];

  const env = Object.assign(kept, ...[temporary, ...settings, ...parts].map((part) => part.env));
  // Where `go install`, `cargo install` and `uv tool install` put programs.
  if (env.GOBIN && env.PATH) env.PATH += delimiter + env.GOBIN;
  const network = grants.network || sandboxRequest.purpose !== "check";
  const variables = Object.keys(program.env).filter((name) => program.env[name] && !env[name]);
  const laid = layOut(rules);
  noteWithheld(folder, program.argv, { variables, rules: laid, closed: places.closed, network });

  const argv = ["/bin/sh", "-c", 'echo >"$1"; shift; exec "$@"', "sh", started, ...program.argv];
  const [sandbox, ...options] = sandboxCommand(rules, laid, network);
  const confined = { argv: [locate(sandbox, sandboxRequest.env), ...options, ...argv], env };
  return parts.reduce<Started>((inner, { wrap }) => wrap?.(inner) ?? inner, confined);
}

/** ATDD Bun's gates run from the primary checkout, so that no change can weaken them. */
function gatePlaces({ site }: SandboxRequest, argv: string[]): PathRule[] {
  if (!site) return [];
  const inRepository = (name: string): string => join(site.repository, name);
  const runs = (name: string): boolean => argv.some((word) => word.includes(inRepository(name)));

  if (runs("node_modules/.bin/atdd-bun")) return rulesFor("read", [inRepository("node_modules")]);
  if (!runs("src/cli.ts") || !atddBunManifest(site.repository)) return [];
  const source = namesIn(site.repository).filter((name) => !name.startsWith("."));
  return rulesFor("read", source.map(inRepository));
}

/** On the runner's PATH, since the program's own may begin with a folder that a job has written. */
function locate(sandbox: string, env: NodeJS.ProcessEnv): string {
  const path = findProgram(sandbox, env);
  if (path) return path;
  throw new Refusal("no-sandbox", `The sandbox cannot start, as ${sandbox} was not found.`, {
    hint: "deskmoot doctor says what this machine lacks.",
  });
}

const HOOK_SETTING = /^(core\.hookspath$|hook\.)/;

/** Undefined where the sandbox is off. `hooksFolder` is one that the hooks are run from in place. */
export function hookSandbox(work: Work, worktree: string, hooksFolder?: string): HookSandbox | undefined {
  const repo = privateGitOf(worktree, "writer");
  if (!repo) return undefined;
  const folder = join(repo.home, "hook");
  const sandboxRequest = {
    ...sandboxRequestFor(work, { purpose: "hook", worktree, folder }),
    side: "writer" as const,
  };
  if (!readGrants(sandboxRequest)) return undefined;

  const needs = [{ rules: rulesFor("read", hooksFolder ? [hooksFolder] : []) }];
  let isConfigured: Promise<boolean> | undefined;
  return {
    gitDir: repo.folder,
    async mayHave(hook) {
      // A `setup` may have installed or configured any hook.
      if (hooksFolder || work.run.site?.setup.length || existsSync(join(repo.home, "setup"))) return true;
      if (existsSync(join(repo.common, "hooks", hook))) return true;
      isConfigured ??= readAllSettings(worktree, work.env).then((all) =>
        all.some(({ name }) => HOOK_SETTING.test(name)),
      );
      return isConfigured;
    },
    async confine(program) {
      mkdirSync(folder, { recursive: true });
      const { argv, env } = await confine(sandboxRequest, { ...program, needs });
      // Git is stopped through its process group, which a program inside bubblewrap has left.
      if (process.platform === "linux") argv.splice(1, 0, "--die-with-parent");
      return { argv, env };
    },
    importJobCommits: (lock) => importJobCommits(worktree, lock),
  };
}

/** An agent's launch, with what it needs in the sandbox. `variables` are those that its entry names. */
export function agentProgram(
  sandboxRequest: SandboxRequest,
  { adapter, variables }: { adapter: Adapter; variables: string[] },
  request: LaunchRequest,
  launch: Launch,
): ConfinedProgram {
  const needs = needsOf(adapter, request);
  const isProviders = matcher(needs.variables);
  const mustNotWrite =
    adapter.readsBySandbox || sandboxRequest.side === "writer" || sandboxRequest.usersFolder;

  const rules = [
    ...rulesFor("read", request.mode === "read" && mustNotWrite ? [request.cwd] : []),
    ...rulesFor("read", [...unlessGranted(sandboxRequest, ownFiles(request)), ...(needs.reads ?? [])]),
    ...needs.folders.flatMap(stateRules),
  ];
  return {
    argv: launch.argv,
    env: { ...request.env, ...launch.env },
    needs: [{ rules, env: needs.env }],
    keeps: [...variables, ...Object.keys(launch.env), ...Object.keys(request.env).filter(isProviders)],
  };
}

/** An argument may name a file that the settings let the agent write, such as its log. */
function unlessGranted(sandboxRequest: SandboxRequest, paths: string[]): string[] {
  const grants = readGrants(sandboxRequest);
  if (!grants?.write.length) return paths;

  const places = findPlaces(sandboxRequest);
  const rules = layOut([
    ...hiddenCredentials(sandboxRequest, grants.env, agentHomes(sandboxRequest.env)),
    ...grantedPlaces(sandboxRequest, grants, places),
    ...rulesFor("hidden", places.hidden),
  ]);
  return paths.filter((path) => ruleAt(rules, realPath(path))?.access !== "write");
}

/** The program, the files that its arguments name, and the packages that each was installed with. */
function ownFiles({ executable, args, cwd }: LaunchRequest): string[] {
  const named = [executable, ...args.map((arg) => arg.replace(/^-[\w-]+=/, ""))];
  const files = named.filter((path) => isAbsolute(path) && existsSync(path) && statSync(path).isFile());
  // What lies in the worktree may be a link that the job made.
  return files
    .filter((file) => !isWithin(cwd, file))
    .flatMap((file) => [file, realPath(file)])
    .map((file) => foldersUpFrom(file).findLast((folder) => basename(folder) === "node_modules") ?? file)
    .filter((path) => !isWithin(cwd, path));
}

/**
 * On Linux the job gets an empty folder in which what exists is mounted read-only, so that a setting that does not
 * exist yet cannot be made to last. Seatbelt has no mounts, and there the folder itself is read-only.
 */
function stateRules(folder: StateFolder): PathRule[] {
  const path = resolve(folder.path);
  const inside = (names: string[] = []): string[] => names.map((name) => resolve(path, name));
  const [sessions, settings] = [inside(folder.sessions), inside(folder.settings)];
  for (const each of [path, ...sessions, ...settings]) {
    if (!existsSync(each)) mkdirSync(each, { recursive: true, mode: 0o700 });
  }

  const lasting = [
    ...rulesFor("write", [...sessions, ...inside(folder.logins)]),
    ...rulesFor("read", settings),
  ];
  if (sessions.includes(path)) return lasting;

  const isTemporary = matcher(folder.temporary ?? []);
  if (process.platform === "darwin") {
    const locks = inside(folder.temporary?.filter((name) => name.includes(".lock") && !name.includes("*")));
    return [{ path, access: "read" }, ...rulesFor("write", locks), ...lasting];
  }

  const shown = readdirSync(path, { withFileTypes: true })
    .filter((entry) => !entry.isSocket() && !isTemporary(entry.name))
    .map((entry) => entry.name);
  return [{ path, access: "private" }, ...rulesFor("read", inside(shown)), ...lasting];
}

/** Whether a name is one of these, in which `*` stands for any text. */
function matcher(patterns: string[]): (name: string) => boolean {
  const sources = patterns.map((pattern) => pattern.replaceAll(".", "\\.").replaceAll("*", ".*"));
  const any = new RegExp(`^(?:${sources.join("|")})$`);
  return (name) => any.test(name);
}
