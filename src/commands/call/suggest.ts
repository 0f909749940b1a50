import { distance } from "fastest-levenshtein";

/** The candidate that was most likely meant: a slip of a key or two away, or one that `typed` begins. */
export function likeliest(typed: string, candidates: string[]): string | undefined {
  const lower = typed.toLowerCase();
  const [closest] = candidates
    .map((candidate) => ({ candidate, slips: distance(lower, candidate) }))
    .filter(({ slips }) => slips <= (lower.length <= 2 ? 1 : 2))
    .sort((a, b) => a.slips - b.slips);
  return closest?.candidate ?? candidates.find((candidate) => lower !== "" && candidate.startsWith(lower));
}
