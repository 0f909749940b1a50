import { withoutServiceKeys } from "../base/service-keys.ts";
import { isPartialClone, type Settings } from "./call-settings.ts";

// What a call of Git may hand to the programs that it starts: no hook is started, and few calls have a token.

export interface Call {
  cwd: string;
  /** The Git command, such as `fetch`. */
  name: string;
  env: NodeJS.ProcessEnv;
  /** Costs a process the first time. */
  settings(): Promise<Settings>;
}

const words = (text: string): string[] => text.trim().split(/\s+/);

/** These need no file's content, and write neither a ref nor the index. */
const INERT = words("check-ref-format config for-each-ref init merge-base show-ref var version");

/** These write neither a ref nor the index, so no hook can fire. */
const HOOKLESS = INERT.concat(
  words(`archive blame cat-file check-attr check-ignore commit-tree diff-tree grep hash-object log ls-files
    ls-remote ls-tree merge-file merge-tree mktree patch-id rev-list rev-parse shortlog show status`),
);

const NETWORK = words("clone fetch ls-remote push submodule");

/** These may put a file through its smudge filter, where Git LFS downloads it. */
const SMUDGING =
  words(`apply archive cat-file checkout checkout-index cherry-pick merge read-tree rebase reset
  restore revert stash switch`);

/** Those of githooks(5) that fire on this side of a push. */
const EVENTS = words(`applypatch-msg commit-msg post-applypatch post-checkout post-commit post-index-change
  post-merge post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase
  prepare-commit-msg reference-transaction`);

/**
 * Variables that turn off the hooks which are defined in config, as `core.hooksPath` does not. From 2.55 Git has a
 * switch for each event. Git 2.54 has one only for each hook, by a name that `-c` may be unable to spell.
 */
export async function configuredHooksOff({ name, env, settings }: Call): Promise<NodeJS.ProcessEnv> {
  if (HOOKLESS.includes(name)) return {};
  const hooks = (await settings()).flatMap(([key]) => /^hook\.(.+)\.event$/.exec(key)?.[1] ?? []);

  let count = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables: NodeJS.ProcessEnv = {};
  for (const each of new Set([...EVENTS, ...hooks])) {
    variables[`GIT_CONFIG_KEY_${count}`] = `hook.${each}.enabled`;
    variables[`GIT_CONFIG_VALUE_${count++}`] = "false";
  }
  return { ...variables, GIT_CONFIG_COUNT: String(count) };
}

/** GitHub's tokens stay only where Git may go to a remote. */
export async function withNeededTokens(call: Call): Promise<NodeJS.ProcessEnv> {
  const without = withoutServiceKeys(call.env);
  const kept = withoutServiceKeys(call.env, { keepGitHub: true });
  const hasTokens = Object.keys(kept).length > Object.keys(without).length;
  return hasTokens && (await needsTokens(call)) ? kept : without;
}

async function needsTokens({ cwd, name, settings }: Call): Promise<boolean> {
  if (NETWORK.includes(name)) return true;
  if (INERT.includes(name) || name === "hook") return false;

  // A partial clone fetches what it lacks in the middle of almost any command.
  if (isPartialClone(cwd)) return hasCredentialHelper(await settings());
  if (!SMUDGING.includes(name)) return false;
  const all = await settings();
  return hasCredentialHelper(all) && all.some(([key]) => key.startsWith("filter.lfs."));
}

export function hasCredentialHelper(settings: Settings): boolean {
  return settings.some(([key]) => /^credential\.(.*\.)?helper$/.test(key));
}
