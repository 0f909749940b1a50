import { lstatSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn, tryStat } from "../../store/files.ts";

const SUFFIX = ".inert";
/** Agents keep their settings in hidden files and folders, but for these. */
const SETTINGS = /^(\..+|(opencode|crush|kilo)\.jsonc?)$/i;
const GITS_OWN = /^\.git(attributes|ignore|modules)?$/;

/**
 * For an agent that cannot be told to leave a folder's hooks and settings alone. Renames whatever could be such in
 * `worktree`, which must be one that is thrown away. Gives what the agent needs to know of that.
 */
export function setSettingsAside(worktree: string): string | undefined {
  const candidates = namesIn(worktree).filter((name) => SETTINGS.test(name) && !GITS_OWN.test(name));
  for (const name of candidates.filter((each) => !each.endsWith(SUFFIX))) {
    const aside = join(worktree, name + SUFFIX);
    if (tryStat(aside, lstatSync)) rmSync(aside, { recursive: true });
    renameSync(join(worktree, name), aside);
  }
  if (!namesIn(worktree).some((name) => name.endsWith(SUFFIX))) return undefined;

  return `## Renamed files\n\nAt the top of your folder, \`${SUFFIX}\` was added to the name of each file or folder that could hold an agent's settings, so that none is loaded. That is no part of the commit. Read them there, and call them by their real names.`;
}
