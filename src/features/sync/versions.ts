import { isUtf8 } from "node:buffer";
import { digest } from "../../base/names.ts";
import { type Conflict, conflictOver } from "./conflict.ts";
import { mergeRecord } from "./merge.ts";

/** Undefined stands for no such file. */
type Version = Buffer | undefined;

export function isSameVersion(one: Version, other: Version): boolean {
  return one && other ? one.equals(other) : one === other;
}

/** `mergeRecord` for any file. One that is not text is taken whole from one side, the same on every machine. */
export function mergeVersions(
  file: string,
  base: Version,
  ours: Version,
  theirs: Version,
): { bytes: Version; conflict?: Conflict } {
  if ([base, ours, theirs].every((version) => !version || isUtf8(version))) {
    const { text, conflict } = mergeRecord(file, base?.toString(), ours?.toString(), theirs?.toString());
    return { bytes: text === undefined ? undefined : Buffer.from(text), conflict };
  }

  if (isSameVersion(ours, base)) return { bytes: theirs };
  if (isSameVersion(theirs, base) || isSameVersion(theirs, ours)) return { bytes: ours };

  const [kept, lost] = [ours, theirs].filter((version) => version !== undefined).sort(Buffer.compare);
  const encoded = lost?.toString("base64");
  const reason = "Two machines changed a file that is not text. The version that lost is kept in base64.";
  const cause = digest(kept?.toString("base64") ?? "", 12);
  return { bytes: kept, conflict: conflictOver(file, reason, { lost: encoded ? [encoded] : [], cause }) };
}
