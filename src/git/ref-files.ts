import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { tryRead } from "../store/files.ts";
import { askGit, git, tryGit } from "./git.ts";
import { hasReftable, readGitFile } from "./layout.ts";

// Refs are read from their files, which saves a process. Only Git can read a reftable.

export interface ReflogEntry {
  commit: string;
  subject: string;
}

/** The full name of the ref that a symbolic one names. Undefined for a detached HEAD. */
export async function readSymbolicRef(gitDir: string, name = "HEAD"): Promise<string | undefined> {
  if (hasReftable(gitDir)) return askGit(gitDir, ["--git-dir=.", "symbolic-ref", "--quiet", name]);
  return readGitFile(gitDir, name)?.match(/^ref: (.+)/)?.[1];
}

/** Whether the file or ref that marks an operation, such as CHERRY_PICK_HEAD, is there. */
export async function hasMark(gitDir: string, name: string): Promise<boolean> {
  // MERGE_HEAD is always a file.
  if (!hasReftable(gitDir) || !/^(CHERRY_PICK|REVERT)_HEAD$/.test(name))
    return existsSync(join(gitDir, name));
  return (await tryGit(gitDir, ["--git-dir=.", "show-ref", "--exists", name])).status === 0;
}

/** The object of each ref that is not symbolic, by its full name. */
export async function readRefs(commonDir: string): Promise<Record<string, string>> {
  if (hasReftable(commonDir)) {
    const format = "--format=%(if)%(symref)%(then)%(else)%(objectname) %(refname)%(end)";
    return refsListedIn(await git(commonDir, ["--git-dir=.", "for-each-ref", format]));
  }

  // Git packs a ref before it deletes the loose file, so in this order none is missed.
  const loose = looseRefs(commonDir, "refs");
  return refsListedIn([tryRead(join(commonDir, "packed-refs")) ?? "", ...loose].join("\n"));
}

function looseRefs(commonDir: string, folder: string): string[] {
  const entries =
    unlessSystemError(() => readdirSync(join(commonDir, folder), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const name = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return looseRefs(commonDir, name);
    return name.endsWith(".lock") ? [] : [`${tryRead(join(commonDir, name))?.trim()} ${name}`];
  });
}

function refsListedIn(text: string): Record<string, string> {
  const lines = text.matchAll(/^([0-9a-f]{40,64}) (refs\/.+)$/gm);
  return Object.fromEntries(Array.from(lines, ([, object = "", name = ""]) => [name, object]));
}

/** Newest first. Empty where none is kept. */
export async function readReflog(gitDir: string, ref: string): Promise<ReflogEntry[]> {
  const entriesIn = (text: string, line: RegExp): ReflogEntry[] =>
    Array.from(text.matchAll(line), ([, commit = "", subject = ""]) => ({ commit, subject }));

  if (hasReftable(gitDir)) {
    const { stdout } = await tryGit(gitDir, ["--git-dir=.", "log", "-g", "--format=%H %gs", ref, "--"]);
    return entriesIn(stdout, /^(\w+) (.*)$/gm);
  }
  return entriesIn(tryRead(join(gitDir, "logs", ref)) ?? "", /^\w+ (\w+) [^\t\n]*\t?(.*)$/gm).reverse();
}
