import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { unlessSystemError } from "../base/refusal.ts";
import { shellWord } from "../base/shell-word.ts";
import type { Settings } from "./call-settings.ts";
import { BUSY, gitDirAt } from "./layout.ts";

// Git starts the user's filters and merge drivers in the worktree, where `./clean.sh` or `python -m clean` is
// whatever a job made of it. In our worktrees they start in the user's checkout instead.

const COMMANDS = /^(filter\..*\.(clean|smudge|process)|merge\..*\.driver|gpg\.(.*\.)?program)$/;

/** These load no code from where they start, and must start in the worktree. */
const SELF_CONTAINED = /^"?(\/[^"]*\/)?git[- ](lfs|crypt)"? [\w -]+(%f)?$/;

/** Settings for one call of Git in `cwd`, each as `name=value`. */
export async function driverSettings(cwd: string, readSettings: () => Promise<Settings>): Promise<string[]> {
  const gitDir = unlessSystemError(() => gitDirAt(cwd)) ?? "";
  const [, common, name = ""] = /^(.+)\/worktrees\/([^/]+)(\/modules\/.+)?$/.exec(gitDir) ?? [];
  if (!common || !existsSync(join(common, "worktrees", name, BUSY))) return [];

  const checkout = basename(common) === ".git" ? dirname(common) : common;
  return startingIn(checkout, await readSettings());
}

function startingIn(checkout: string, settings: Settings): string[] {
  return [...new Map(settings)].flatMap(([name, command]) => {
    if (!COMMANDS.test(name) || command === "" || SELF_CONTAINED.test(command)) return [];
    if (name.startsWith("gpg."))
      return /^[^/~].*\//.test(command) ? `${name}=${resolve(checkout, command)}` : [];

    // A merge driver is given its three files by paths from the worktree.
    const moved = name.startsWith("merge.") ? command.replace(/%[OAB]/g, "$$DESKMOOT_FROM/$&") : command;
    const folder = shellWord(checkout).replaceAll("%", name.endsWith(".process") ? "%" : "%%");
    const unsplit = name.startsWith("merge.") ? "DESKMOOT_FROM=$PWD; IFS=; " : "";
    return `${name}=${unsplit}cd ${folder} || exit; unset GIT_WORK_TREE; ${moved}`;
  });
}
