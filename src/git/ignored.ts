import { realpathSync, statSync } from "node:fs";
import { dirname, sep } from "node:path";
import { askGit } from "./git.ts";
import { findRepository } from "./repository.ts";

/** Whether Git ignores the file that the path leads to. A pipe is no file. */
export async function isIgnoredFile(path: string, cwd: string): Promise<boolean> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return isIgnored(realpathSync.native(path), (await findRepository(cwd))?.checkout);
}

/** A repository may itself lie in an ignored folder, so those around it are asked too, as far as `home`. */
export async function isIgnored(path: string, home: string | undefined): Promise<boolean> {
  if (path.split(sep).includes(".git")) return true;
  if (path === home || path === dirname(path)) return false;

  const checkout = (await findRepository(dirname(path)))?.checkout;
  if (!checkout || !path.startsWith(checkout + sep)) return false;

  // Without the index, a secret that was once added by force counts as ignored too.
  const matched = await askGit(checkout, ["check-ignore", "--no-index", "--quiet", "--", path]);
  return matched !== undefined || isIgnored(checkout, home);
}
