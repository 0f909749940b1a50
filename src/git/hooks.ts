import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { staysInside } from "../base/paths.ts";
import { readIfThere } from "../store/files.ts";
import { messageForGit } from "./authorship.ts";
import { askGit, callSettings, gitLine, gitList, readGitConfig, tryGit } from "./git.ts";
import { commonDir } from "./repository.ts";
import type { CommitContext } from "./stage.ts";
import { stageWork } from "./stage.ts";
import { readStatus } from "./status.ts";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"] as const;
type CommitHook = (typeof COMMIT_HOOKS)[number];

/** The one place where a commit's hooks are started. Gives the hook's words if it refuses. */
export async function runHook(
  context: CommitContext,
  hook: CommitHook,
  ...args: string[]
): Promise<string | undefined> {
  const { worktree, gitDir, env, signal, lock, hooks = true, hooksFolder, identity = [], sandbox } = context;
  if (!hooks || (sandbox && !(await sandbox.mayHave(hook)))) return undefined;

  const config = hooksFolder ? [...identity, `core.hooksPath=${hooksFolder}`] : identity;
  const indexFile = join(sandbox?.gitDir ?? gitDir, "index");
  const options = { env, signal, lock, hooks, config, indexFile, confine: sandbox?.confine };
  const { status, stderr } = await tryGit(
    worktree,
    ["hook", "run", "--ignore-missing", hook, "--", ...args],
    options,
  );
  await sandbox?.importJobCommits(lock);
  return status === 0
    ? undefined
    : stderr.trim() || `The ${hook} hook refused the commit, and printed nothing.`;
}

export async function hasHook(checkout: string, hook: CommitHook): Promise<boolean> {
  return (await hooksIn({ worktree: checkout })).includes(hook);
}

/** Most repositories have none, and their commits then start no process for one. */
export async function mayRunHooks(context: CommitContext): Promise<boolean> {
  const { hooks = true, sandbox } = context;
  if (!hooks) return false;
  if (!sandbox) return (await hooksIn(context)).length > 0;
  return (await Promise.all(COMMIT_HOOKS.map((hook) => sandbox.mayHave(hook)))).includes(true);
}

async function hooksIn({
  worktree,
  hooksFolder,
  env,
}: Pick<CommitContext, "worktree" | "hooksFolder" | "env">): Promise<CommitHook[]> {
  const settings = await callSettings(worktree, env);
  const configured = settings.filter(([name]) => /^hook\..+\.event$/.test(name)).map(([, event]) => event);

  // Git fails to make the path absolute where `core.hooksPath` is /dev/null.
  const folder =
    hooksFolder ??
    ((await setsHooksPath(worktree, env))
      ? await gitLine(worktree, ["rev-parse", "--git-path", "hooks"], { env, hooks: true })
      : join(await commonDir(worktree), "hooks"));
  return COMMIT_HOOKS.filter(
    (hook) => configured.includes(hook) || existsSync(resolve(worktree, folder, hook)),
  );
}

async function setsHooksPath(worktree: string, env: NodeJS.ProcessEnv | undefined): Promise<boolean> {
  return (await readGitConfig(worktree, "^core\\.hookspath$", { env })).length > 0;
}

interface SuppliedHooks {
  /** Where the hooks are, if `core.hooksPath` does not lead there from the worktree. */
  folder?: string;
  /** The files that were put into the worktree. */
  copied: string[];
}

/**
 * A relative `core.hooksPath` names another folder in each worktree, and Git says nothing if that is empty.
 * So what the user's checkouts have there untracked is copied, over whatever an agent made of it. It is not run
 * in place, since such hooks find the branch's own scripts by their own location.
 */
export async function supplyHooks(
  worktree: string,
  checkouts: string[],
  env: NodeJS.ProcessEnv,
): Promise<SuppliedHooks> {
  if (!(await setsHooksPath(worktree, env))) return { copied: [] };
  const setting = await askGit(worktree, ["config", "--type=path", "core.hooksPath"], { env, hooks: true });
  if (!setting || isAbsolute(setting)) return { copied: [] };

  const sources = [...new Set(checkouts)].filter((checkout) => existsSync(resolve(checkout, setting)));
  const path = relative(worktree, resolve(worktree, setting));
  if (path === "" || sources[0] === undefined) return { copied: [] };

  const inPlace = { folder: resolve(sources[0], setting), copied: [] };
  if (/^(\.\.|\.git)(\/|$)/.test(setting.replace(/^\.\//, ""))) return inPlace;

  const list = (cwd: string, ...flags: string[]): Promise<string[]> =>
    gitList(cwd, ["ls-files", "-z", ...flags, "--", `:(literal)${path}`]);
  const [tracked, ...untracked] = await Promise.all([
    list(worktree),
    ...sources.map((source) => list(source, "--others")),
  ]);
  const found = untracked.findIndex((files) => files.length > 0);
  const source = sources[found];
  if (source === undefined)
    return existsSync(join(worktree, path)) || tracked.length > 0 ? { copied: [] } : inPlace;

  const copied = (untracked[found] ?? []).filter(
    (file) => !tracked.includes(file) && existsSync(join(source, file)),
  );
  if (!copied.every((file) => staysInside(worktree, join(worktree, file, "..")))) return inPlace;
  for (const file of copied) {
    const destination = resolve(worktree, file);
    rmSync(destination, { recursive: true, force: true });
    cpSync(join(source, file), destination, { recursive: true, dereference: true });
  }
  return { copied };
}

// One formatter's result may give the next one something to do.
const MOST_PASSES = 4;
const MESSAGE_FILE = "COMMIT_EDITMSG";

/** Gives the refusal of `pre-commit`. What the hook rewrites is staged, and if it failed it is asked again. */
export async function runPreCommit(context: CommitContext): Promise<string | undefined> {
  const { worktree, hooks = true } = context;
  if (!hooks) return undefined;
  const stagedTree = (): Promise<string> => gitLine(worktree, ["write-tree"]);

  for (let pass = 1; ; pass++) {
    const before = await stagedTree();
    const refusal = await runHook(context, "pre-commit");

    const { loose } = await readStatus(worktree);
    await stageWork(
      context,
      loose.filter(({ untracked }) => !untracked),
    );
    if (refusal === undefined || pass === MOST_PASSES || (await stagedTree()) === before) return refusal;
  }
}

/** The first message that the hooks take, as they left it, or else what they said of the first one. */
export async function firstAcceptedMessage(
  context: CommitContext,
): Promise<{ message: string } | { refusal: string }> {
  const { worktree, env, identity, message, otherMessages = [] } = context;
  const first = await runMessageHooks(context, message);
  if ("message" in first) return first;

  let others = otherMessages;
  if (/signed-off-by/i.test(first.refusal)) {
    const committer = await gitLine(worktree, ["var", "GIT_COMMITTER_IDENT"], { env, config: identity });
    const trailer = `Signed-off-by: ${committer.replace(/>[^>]*$/, ">")}`;
    others = [...[message, ...others].map((each) => `${each.trimEnd()}\n\n${trailer}`), ...others];
  }
  for (const other of others) {
    const verdict = await runMessageHooks(context, other);
    if ("message" in verdict) return verdict;
  }
  return first;
}

async function runMessageHooks(
  context: CommitContext,
  message: string,
): Promise<{ message: string } | { refusal: string }> {
  writeFileSync(join(context.gitDir, MESSAGE_FILE), messageForGit(message));
  const file = join((context.sandbox ?? context).gitDir, MESSAGE_FILE);

  const refusal =
    (await runHook(context, "prepare-commit-msg", file, "message")) ??
    (await runHook(context, "commit-msg", file));
  if (refusal !== undefined) return { refusal };

  const edited = readIfThere(join(context.gitDir, MESSAGE_FILE)) ?? "";
  return edited.trim() ? { message: edited } : { refusal: "A hook emptied the commit message." };
}
