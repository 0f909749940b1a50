import { readFileSync } from "node:fs";
import { systemCode } from "../../store/refusal.ts";

/** The text of a file that only saves work, and so may be missing or unreadable. */
export function readLocal(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    return undefined;
  }
}

/** A full or read-only Desk does without such files. */
export function unlessUnwritable(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
  }
}
