import { Refusal } from "../base/refusal.ts";
import type { Settings } from "./call-settings.ts";
import { type GitOptions, gitLine, isOn, readGitConfig } from "./git.ts";

export interface Authorship {
  /** Supplies whatever part of an identity the user has not set. */
  config: string[];
  signs: boolean;
}

const SIGNING_DEADLINE_MS = 20_000;

export async function readAuthorship(cwd: string, env = process.env): Promise<Authorship> {
  return authorshipIn(await readGitConfig(cwd, "^(user\\.(name|email)|commit\\.gpgsign)$", { env }), env);
}

export function authorshipIn(listed: Settings, env = process.env): Authorship {
  const settings = new Map(listed);

  // `author.*`, `committer.*` and their variables outrank `user.*`, so they still win. EMAIL does not.
  const config: string[] = [];
  if (!settings.get("user.name")) config.push("user.name=Deskmoot");
  if (!settings.get("user.email")) config.push(`user.email=${env.EMAIL || "deskmoot@localhost"}`);
  return { config, signs: isOn(settings.get("commit.gpgsign")) };
}

/** Makes a commit that no branch holds yet, signed if the user's commits are. */
export async function commitTree(
  cwd: string,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
  { config, signs }: Authorship,
  { env, signal }: GitOptions = {},
): Promise<string> {
  const args = ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const options = { config, env, signal, input: messageForGit(message) };
  if (!signs) return gitLine(cwd, args, options);

  try {
    return await gitLine(cwd, [...args, "-S"], { ...options, timeoutMs: SIGNING_DEADLINE_MS });
  } catch (cause) {
    if (!(cause instanceof Refusal) || signal?.aborted) throw cause;
    const reason =
      cause.code === "git-timeout"
        ? `The signer gave no answer in ${SIGNING_DEADLINE_MS / 1000} s; it may be waiting for a passphrase.`
        : cause.message;
    throw new Refusal(
      "signing",
      `Signing the commit failed (commit.gpgsign is on). The work is kept. ${reason}`,
      {
        hint: "Unlock your signing key, or run `git config commit.gpgsign false`, then try again.",
        cause,
      },
    );
  }
}

/** Git refuses a message that holds a NUL. */
export function messageForGit(message: string): string {
  return `${message.replaceAll("\0", "").trimEnd()}\n`;
}
