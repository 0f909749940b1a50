import { createReadStream, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { isWithin } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { findRepository, isIgnored } from "../../git/repository.ts";

const EXCERPT_CHARACTERS = 6000;
const MOST_BYTES_IN_A_CHARACTER = 4;

export type Withheld = "ignored" | "linked-outside";

/** What a judge may see of a file: its start, or only its name. */
type FileExcerpt = { path: string; content?: string; withheld?: Withheld };

export async function readExcerpts(paths: string[], cwd: string): Promise<FileExcerpt[]> {
  const files = paths.map((path) => ({ path, named: resolve(cwd, path), real: requireFile(path, cwd) }));
  const home = (await findRepository(cwd))?.checkout;

  const excerpts: FileExcerpt[] = [];
  for (const { path, named, real } of files) {
    if (await isIgnored(real, home)) excerpts.push({ path, withheld: "ignored" });
    else if (home && isWithin(home, named) && !isWithin(home, real))
      excerpts.push({ path, withheld: "linked-outside" });
    else excerpts.push({ path, content: await startOf(real) });
  }
  return excerpts;
}

/** The file's path without links, and in the letter case that the disk has. */
function requireFile(path: string, cwd: string): string {
  const named = resolve(cwd, path);
  const found = statSync(named, { throwIfNoEntry: false });
  if (found?.isFile()) return realpathSync.native(named);

  throw new Refusal("no-file", found ? `${path} is not a regular file.` : `There is no file ${path}.`, {
    hint: "Give each file its own --path, relative to the current folder.",
  });
}

async function startOf(file: string): Promise<string> {
  const start = await text(createReadStream(file, { end: EXCERPT_CHARACTERS * MOST_BYTES_IN_A_CHARACTER }));
  return Array.from(start).slice(0, EXCERPT_CHARACTERS).join("");
}
