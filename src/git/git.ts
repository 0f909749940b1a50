import { existsSync } from "node:fs";
import { join } from "node:path";
import QuickLRU from "quick-lru";
import { OBJECT_ID } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import { withoutServiceKeys } from "../base/secrets/names.ts";
import { shellWord } from "../base/shell-word.ts";
import type { Lock } from "../store/lock.ts";
import type { ListedSetting, Settings } from "./call-settings.ts";
import {
  configuredHooksOff,
  driverSettings,
  gitFoldersAround,
  parseListing,
  rememberedSettings,
  withNeededTokens,
} from "./call-settings.ts";
import { largeObjectSettings, packLargeObjects, writesFiles } from "./large-objects.ts";
import { REFTABLE_LOCK } from "./layout.ts";
import type { Confine, GitLaunch, GitResult } from "./process.ts";
import { OLDEST_VERSION, runStreaming, runToEnd, wasKilled } from "./process.ts";

export interface GitOptions {
  /** Replaces this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Settings for this call alone, each as `name=value`. */
  config?: string[];
  input?: string;
  /** Lets the repository's hooks run. They are off by default. */
  hooks?: boolean;
  /** An index to use in place of the worktree's own. */
  indexFile?: string;
  /** Stays held until Git exits, even if we are killed. The tail of all output then arrives as `stderr`. */
  lock?: Lock;
  /** Starts Git inside the sandbox. Only together with `lock`. */
  confine?: Confine;
  signal?: AbortSignal;
  timeoutMs?: number;
}

const DEADLINE_MS = 10 * 60_000;
const NO_ROOM = /No space left|quota exceeded|Out of diskspace|(unable to|couldn't) write (new|file|')/i;

// What `git rev-parse --local-env-vars` lists, less the variables that only carry the user's settings.
const LOCATION_VARIABLES = new Set([
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_COMMON_DIR",
  "GIT_CONFIG",
  "GIT_DIR",
  "GIT_GRAFT_FILE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_NO_REPLACE_OBJECTS",
  "GIT_OBJECT_DIRECTORY",
  "GIT_PREFIX",
  "GIT_QUARANTINE_PATH",
  "GIT_REPLACE_REF_BASE",
  "GIT_SHALLOW_FILE",
  "GIT_WORK_TREE",
]);

const FIXED_SETTINGS = [
  "color.ui=false",
  "core.quotePath=false",
  "core.fsmonitor=false",
  // Before Git 2.42, the user's `true` would outrank GIT_NO_REPLACE_OBJECTS.
  "core.useReplaceRefs=false",
  "diff.suppressBlankEmpty=false",
  "log.showSignature=false",
  "submodule.recurse=false",
  "gc.auto=0",
  "maintenance.auto=false",
  // One lock guards all of a reftable's refs, and by itself Git waits only 100 ms for it.
  "reftable.lockTimeout=3000",
];

const FIXED_VARIABLES = {
  GIT_OPTIONAL_LOCKS: "0",
  // A clone gets no replace refs, so a commit's id alone must fix its files and its history.
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GIT_EDITOR: ":",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  GIT_DIFF_OPTS: undefined,
  GIT_LITERAL_PATHSPECS: undefined,
  // Some of Git's messages are read, so they must not be translated.
  LANGUAGE: "en",
};

export function withoutGitLocation<Value>(env: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION_VARIABLES.has(name)));
}

/** A Git that was killed gave no answer, so no caller may take its status for a "no". */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const drivers =
    options.confine || args[0] === "config"
      ? []
      : await driverSettings(cwd, () => callSettings(cwd, options.env));
  const config = [...drivers, ...(options.config ?? [])];
  const launch = await launchOf(cwd, args, { ...options, config });
  if (writesFiles(launch.name, args)) await packLargeLooseObjects(cwd);
  const result = await runToEnd(launch);
  if (wasKilled(result.status)) throw cutShort(cwd, args);
  return result;
}

const LIST_SETTINGS = ["config", "--list", "--show-scope", "--show-origin", "-z"];

/** The user's identity, filters, merge drivers, signing programs, configured hooks and credential helpers. */
export async function callSettings(cwd: string, env = process.env): Promise<Settings> {
  // Whatever keeps Git from its config stops the call itself too, which then says why.
  return pairsOf((await sharedSettings(cwd, env)) ?? [], /^(filter|merge|gpg|hook|credential|user)\./);
}

function sharedSettings(cwd: string, env: NodeJS.ProcessEnv): Promise<ListedSetting[] | undefined> {
  return rememberedSettings(cwd, env, async () => {
    const { status, stdout } = await tryGit(cwd, LIST_SETTINGS, { env, hooks: true });
    return status === 0 ? parseListing(cwd, stdout) : undefined;
  });
}

/** Every setting that holds in `cwd` now, in Git's order. */
export async function listSettings(cwd: string, env = process.env): Promise<ListedSetting[]> {
  const shared = await sharedSettings(cwd, env);
  // An included file may change unseen, or count only in some worktrees.
  if (shared && !shared.some(({ name }) => /^include(if)?\./.test(name))) return shared;
  return parseListing(cwd, await git(cwd, LIST_SETTINGS, { env, hooks: true }));
}

function pairsOf(settings: ListedSetting[], pattern: RegExp): Settings {
  return settings.filter(({ name }) => pattern.test(name)).map(({ name, value = "true" }) => [name, value]);
}

export async function git(cwd: string, args: string[], options: GitOptions = {}): Promise<string> {
  const result = await tryGit(cwd, args, options);
  if (result.status !== 0) throw await gitFailure(cwd, args, result);
  return result.stdout;
}

/** For a command that prints one line. */
export async function gitLine(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await git(cwd, args, options)).replace(/\n$/, "");
}

/** For a command that ends each item with a NUL. */
export async function gitList(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").slice(0, -1);
}

const LONGEST_KEPT_ANSWER = 64 * 1024;
const keptAnswers = new QuickLRU<string, Promise<string | undefined>>({ maxSize: 64 });

/**
 * For a question whose answer follows from `revisions` alone. A commit's id fixes its files and its history, and a
 * run asks the same of it again and again, so an answer about ids is kept, for all worktrees.
 */
export async function askOfCommits<Answer extends string | undefined>(
  ask: (cwd: string, args: string[]) => Promise<Answer>,
  cwd: string,
  args: string[],
  revisions: string[],
): Promise<Answer> {
  if (!revisions.every((each) => OBJECT_ID.test(each))) return ask(cwd, args);

  const key = [gitFoldersAround(cwd).common, ...args].join("\0");
  const asked = keptAnswers.get(key) ?? ask(cwd, args);
  keptAnswers.set(key, asked);
  let answer: string | undefined;
  try {
    answer = await asked;
  } finally {
    if (answer === undefined || answer.length > LONGEST_KEPT_ANSWER) keptAnswers.delete(key);
  }
  return answer as Answer;
}

/** `gitList` for `askOfCommits`. */
export async function listOfCommits(cwd: string, args: string[], revisions: string[]): Promise<string[]> {
  return (await askOfCommits(git, cwd, args, revisions)).split("\0").slice(0, -1);
}

/** For a command that says "none" or "no" with status 1. */
export async function askGit(cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> {
  const result = await tryGit(cwd, args, options);
  if (result.status > 1) throw await gitFailure(cwd, args, result);
  return result.status === 0 ? result.stdout.replace(/\n$/, "") : undefined;
}

export async function* streamGit(
  cwd: string,
  args: string[],
  {
    asks,
    ...options
  }: Pick<GitLaunch, "input" | "encoding"> & { /** Status 1 says "none". */ asks?: boolean } = {},
): AsyncGenerator<string> {
  if (args[0] === "cat-file") await packLargeLooseObjects(cwd);
  const result = yield* runStreaming({ ...(await launchOf(cwd, args, {})), ...options });
  if (result.status > (asks ? 1 : 0)) throw await gitFailure(cwd, args, result);
}

/** Before Git reads the content of files from this repository's objects. */
export function packLargeLooseObjects(cwd: string): Promise<void> {
  const env = withoutGitLocation(withoutServiceKeys(process.env));
  return packLargeObjects(gitFoldersAround(cwd).common, { env, timeoutMs: DEADLINE_MS });
}

/** The settings whose names match, in Git's order, so that the last of a name wins. */
export async function readGitConfig(
  cwd: string,
  pattern: string,
  { file, env }: { file?: string; env?: GitOptions["env"] } = {},
): Promise<Settings> {
  if (!file) return pairsOf(await listSettings(cwd, env), new RegExp(pattern));
  return parseSettings(
    (await askGit(cwd, ["config", "--file", file, "-z", "--get-regexp", pattern], { env })) ?? "",
  );
}

export function isOn(value: string | undefined): boolean {
  return value !== undefined && !/^(false|no|off|0|)$/i.test(value);
}

/** For what `git config -z` lists. */
function parseSettings(listing: string): Settings {
  return listing
    .split("\0")
    .slice(0, -1)
    .map((entry) => {
      const end = entry.indexOf("\n");
      return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
    });
}

/** Undefined when Git is not installed. */
export async function gitVersion(): Promise<string | undefined> {
  const result = await tryGit("/", ["version"]).catch(() => undefined);
  return result?.stdout.match(/\d+(\.\d+)+/)?.[0];
}

export function isTooOld(version: string): boolean {
  return version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) < 0;
}

/** Git's version is asked for only here, once something has failed. */
export async function gitFailure(cwd: string, args: string[], result: GitResult): Promise<Refusal> {
  const version = await gitVersion();
  if (version && isTooOld(version)) {
    return new Refusal(
      "git-too-old",
      `Deskmoot needs Git ${OLDEST_VERSION} or later, and this is ${version}.`,
      {
        hint: "Install a newer Git.",
      },
    );
  }

  if (result.stderr.includes("dubious ownership")) {
    const message = `Git refuses the repository at ${cwd} for dubious ownership: it belongs to another user.`;
    return new Refusal("dubious-ownership", message, { hint: result.stderr.match(/git config .*/)?.[0] });
  }

  const lockFile = lockInTheWay(cwd, result.stderr);
  if (lockFile) {
    const message = `Git's lock ${lockFile} is in the way: another Git is at work, or a killed one left it.`;
    return new Refusal("git-locked", message, { hint: staleLockHint(lockFile) });
  }

  const [, taken, wanted] =
    /'refs\/heads\/(.+?)' exists; cannot create 'refs\/heads\/(.+?)'/.exec(result.stderr) ?? [];
  if (taken) {
    return new Refusal(
      "branch-clash",
      `Git cannot make the branch ${wanted} while there is a branch ${taken}.`,
      {
        hint: `Rename that one: git branch --move ${taken} <name>`,
      },
    );
  }

  // On a full disk there is no room for Git's complaint either.
  const cause = result.stderr.trim();
  if (cause === "") return cutShort(cwd, args);

  const message = `git ${args[0]} failed in ${cwd}: ${cause}`;
  if (NO_ROOM.test(cause)) return new Refusal("disk-full", message, { hint: "Free some space." });
  return new Refusal("git", message, { hint: "Remove the cause that Git names, and try again." });
}

function lockInTheWay(cwd: string, stderr: string): string | undefined {
  // Git does not say which reftable it could not lock.
  if (/cannot lock references|reftable: .*data is locked/.test(stderr)) {
    const { own, common } = gitFoldersAround(cwd);
    return [common, own].map((folder) => join(folder, REFTABLE_LOCK)).find(existsSync);
  }
  const file = /(?:unable to create|could not create) (?:file )?'?(\/.+?)'?: File exists/i.exec(stderr)?.[1];
  return file && /(\.lock|packed-refs\.new)$/.test(file) ? file : undefined;
}

export function staleLockHint(file: string): string {
  return `If no Git is at work there: rm ${shellWord(file)}`;
}

function cutShort(cwd: string, args: string[]): Refusal {
  return new Refusal("git-killed", `git ${args[0]} was killed in ${cwd}, or failed without a word.`, {
    hint: "See that memory and disk are not full, and try again.",
  });
}

async function launchOf(cwd: string, args: string[], options: GitOptions): Promise<GitLaunch> {
  const { env = process.env, config = [], hooks, indexFile, timeoutMs = DEADLINE_MS, ...rest } = options;
  const name = args.find((arg) => !arg.startsWith("-")) ?? "";
  const settings = [
    ...FIXED_SETTINGS,
    ...largeObjectSettings(name, hooks === true),
    ...(hooks ? [] : ["core.hooksPath=/dev/null"]),
    ...config,
  ];
  const call = { cwd, name, env, settings: () => callSettings(cwd, env) };
  return {
    ...rest,
    cwd,
    timeoutMs,
    name,
    argv: [...settings.flatMap((setting) => ["-c", setting]), ...args],
    env: {
      ...withoutGitLocation(await withNeededTokens(call)),
      ...(hooks ? {} : await configuredHooksOff(call)),
      ...FIXED_VARIABLES,
      GIT_INDEX_FILE: indexFile,
    },
  };
}

export function nulEnded(items: Iterable<string>): string {
  return Array.from(items, (item) => `${item}\0`).join("");
}
