import { statSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";

/** For a path where a folder is, or is to be made. */
export function requireNoFile(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() !== false) return;
  throw new Refusal("not-a-folder", `${folder} is a file.`, {
    hint: "Name a folder, or a path that is free.",
  });
}
