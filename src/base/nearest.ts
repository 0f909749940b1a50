import { closest, distance } from "fastest-levenshtein";

const MOST_SLIPS = 3;
const LETTERS_PER_SLIP = 3;

/** The known name that `typed` is a slip of the keys away from, in any letter case. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;

  const wanted = typed.toLowerCase();
  const names = known.map((name) => name.toLowerCase());
  // Two swapped letters are one slip, but count as two edits.
  const swapped = names.includes(wanted) ? -1 : names.findIndex((name) => hasPairSwapped(wanted, name));
  if (swapped >= 0) return known[swapped];

  const best = closest(wanted, names);
  const isNear = distance(wanted, best) <= Math.min(MOST_SLIPS, wanted.length / LETTERS_PER_SLIP);
  return isNear ? known[names.indexOf(best)] : undefined;
}

function hasPairSwapped(typed: string, name: string): boolean {
  if (typed.length !== name.length) return false;

  const at = typed.split("").findIndex((letter, index) => letter !== name[index]);
  return `${typed.slice(0, at)}${typed[at + 1]}${typed[at]}${typed.slice(at + 2)}` === name;
}
