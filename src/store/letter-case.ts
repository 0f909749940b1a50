import { existsSync, opendirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../base/refusal.ts";
import { writeWhole } from "./write.ts";

/** Bounds the search, so that making a record costs the same however many there are. */
const MOST_NAMES_SEARCHED = 1000;

/** What macOS takes a name to be. */
export function foldCase(name: string): string {
  return name.normalize("NFC").toLowerCase();
}

/**
 * Refuses a new file that macOS could not tell from one in the Desk. In a folder that is not searched, the
 * existing name is either in lower case or was noted under `notes` when it was made.
 */
export function claimSpelling(root: string, notes: string, file: string, { search = true } = {}): void {
  let fresh = file;
  while (dirname(fresh) !== "." && !existsSync(join(root, dirname(fresh)))) fresh = dirname(fresh);

  const folder = join(root, dirname(fresh));
  const name = basename(fresh);
  const note = join(notes, `${foldCase(fresh)}.name`);
  const likely = [foldCase(name), ...(existsSync(note) ? [readFileSync(note, "utf8")] : [])];

  const existing = [...likely, ...(search ? firstNames(folder) : [])].find(
    (other) => other !== name && foldCase(other) === foldCase(name) && isOtherFile(folder, other, name),
  );
  if (existing !== undefined) {
    throw new Refusal("name-taken", `${name} differs only in letter case from ${join(folder, existing)}.`, {
      hint: "Use the existing spelling, or choose another name: on macOS the two would be one file.",
    });
  }

  if (name !== foldCase(name)) writeWhole(note, name);
}

// Where both names exist, either the filesystem ignores case or someone has just made the same folder.
function isOtherFile(folder: string, other: string, name: string): boolean {
  return existsSync(join(folder, other)) && !existsSync(join(folder, name));
}

function firstNames(folder: string): string[] {
  const names: string[] = [];
  const entries = opendirSync(folder, { bufferSize: MOST_NAMES_SEARCHED });
  try {
    while (names.length < MOST_NAMES_SEARCHED) {
      const entry = entries.readSync();
      if (!entry) break;
      names.push(entry.name);
    }
    return names;
  } finally {
    entries.closeSync();
  }
}
