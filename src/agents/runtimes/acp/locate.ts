import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Where a path leads, though its end may not exist yet. A broken link gives nothing. */
export function locate(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
    const parent = locate(dirname(path));
    return parent && join(parent, basename(path));
  } catch {
    return undefined;
  }
}
