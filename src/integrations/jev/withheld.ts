import { resolve } from "node:path";
import type { Context } from "../../engine/context.ts";

/** Set if the command took text from a file that Git ignores, which Jev must never be sent. */
export async function readsIgnoredFile(
  { textFiles = [], withholdsText, cwd }: Context,
  ownFile?: string,
): Promise<true | undefined> {
  if (withholdsText) return true;

  const files = ownFile === undefined ? textFiles : [...textFiles, ownFile];
  if (files.length === 0) return undefined;

  const { isIgnoredFile } = await import("../../git/repository.ts");
  const ignored = await Promise.all(files.map((file) => isIgnoredFile(resolve(cwd, file), cwd)));
  return ignored.includes(true) || undefined;
}
