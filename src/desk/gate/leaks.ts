import * as v from "valibot";
import { firstFew, short } from "../../base/cut.ts";

/** Where a branch holds a secret. It never has the value. */
export const LeakSchema = v.object({
  /** The variable that it is the value of, or the kind of token. */
  name: v.string(),
  /** Absent for a commit's message. */
  path: v.optional(v.string()),
  line: v.number(),
  /** Absent if the branch's last commit still holds the file. */
  commit: v.optional(v.string()),
});
export type Leak = v.InferOutput<typeof LeakSchema>;

export function placeOfLeak({ name, path, line, commit }: Leak): string {
  if (path === undefined) return `line ${line} of the message of commit ${short(commit ?? "")} (${name})`;
  return `${path}:${line}${commit ? ` in commit ${short(commit)}` : ""} (${name})`;
}

export function describeLeaks(leaks: Leak[]): string {
  return `The branch holds what looks like a secret: ${firstFew(leaks.map(placeOfLeak))}.`;
}
