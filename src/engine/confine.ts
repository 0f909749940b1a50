import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { agentHomes } from "../agents/adapters.ts";
import { findProgram, isWithin, realPath } from "../base/paths.ts";
import { Refusal } from "../base/refusal.ts";
import { atddBunManifest } from "../desk/projects/atdd-bun.ts";
import type { HookSandbox } from "../git/stage.ts";
import { cacheAccess } from "../process/sandbox/caches.ts";
import { sandboxCommand } from "../process/sandbox/command.ts";
import { hiddenCredentials, settingsWithoutLogins, withoutSecrets } from "../process/sandbox/credentials.ts";
import { deskAccess } from "../process/sandbox/desk-requests.ts";
import { readGrants } from "../process/sandbox/grants.ts";
import {
  checkoutRules,
  deskmootPlaces,
  findPlaces,
  grantedPlaces,
  readableGitFolders,
  socketPlaces,
  temporaryPlaces,
} from "../process/sandbox/places.ts";
import { gitAccess } from "../process/sandbox/private-git.ts";
import { readAllSettings } from "../process/sandbox/private-git-config.ts";
import { privateGitOf } from "../process/sandbox/private-git-files.ts";
import { importJobCommits } from "../process/sandbox/private-git-import.ts";
import {
  layOut,
  type PathRule,
  rulesFor,
  type SandboxAccess,
  type SandboxRequest,
  type Started,
} from "../process/sandbox/rules.ts";
import { noteWithheld, startedFile } from "../process/sandbox/withheld.ts";
import { namesIn } from "../store/files.ts";
import { isAgentJob } from "./records/agent-job.ts";
import type { Work } from "./work.ts";

export interface ConfinedProgram {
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
  return { desk, env, project: run.project, site: run.site, purpose, side, worktree, usersFolder, folder };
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
