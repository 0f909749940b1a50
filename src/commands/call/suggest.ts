import { nearest } from "../../base/nearest.ts";

/** The candidate that was most likely meant: a slip of the keys away, or one that `typed` begins. */
export function likeliest(typed: string, candidates: string[]): string | undefined {
  const begun = typed.toLowerCase();
  return nearest(typed, candidates) ?? candidates.find((each) => begun !== "" && each.startsWith(begun));
}
