import { existsSync, realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { digest } from "../base/names.ts";
import { unlessRefused } from "../base/refusal.ts";
import { readIfThere } from "./files.ts";
import type { Store } from "./store.ts";
import { writeWhole } from "./write.ts";

const SYSTEM_ID_FILE = "/etc/machine-id";

/**
 * Names this copy of the Desk. It is kept on file because laptops change host name with the network, and
 * first derived so that deleting `.deskmoot/` does not orphan this machine's runs. Under it stand the marks
 * of the place where it was last seen, by which a copy of the file knows that it is one.
 */
export function machineId(store: Store): string {
  const file = store.local("machine");
  const [kept, ...seenAt] = (readIfThere(file) ?? "").trim().split(/\s+/);
  const marks = marksOf(store.root);
  const id = kept && isSamePlace(seenAt, marks) ? kept : digest(marks.slice(0, 3).join(" "), 8);
  if (id === kept && seenAt.join(" ") === marks.join(" ")) return id;

  // A read-only Desk comes to the same id each time.
  if (existsSync(store.root)) unlessRefused(() => writeWhole(file, `${id}\n${marks.join(" ")}\n`));
  return id;
}

/** The system's id where it has one, the host name, and the folder's path and inode. */
function marksOf(root: string): string[] {
  const inode = statSync(root, { throwIfNoEntry: false })?.ino;
  const path = inode === undefined ? root : realpathSync(root);
  return [readIfThere(SYSTEM_ID_FILE)?.trim(), hostname(), path, inode].map((mark) =>
    digest(String(mark), 8),
  );
}

/** A new host name, a move or a restored backup changes one mark. A copy changes two, or the system. */
function isSamePlace(seenAt: string[], marks: string[]): boolean {
  if (seenAt.length === 0) return true;
  return seenAt[0] === marks[0] && marks.filter((mark, index) => mark !== seenAt[index]).length <= 1;
}
