import { closest, distance } from "fastest-levenshtein";
import { Refusal } from "../store/refusal.ts";

/** The refusal for a record that is not there. It offers a near name if there is one, else `otherwise`. */
export function noSuch(noun: string, name: string, known: string[], otherwise: string): Refusal {
  const wanted = name.toLowerCase();
  const candidates = known.map((candidate) => candidate.toLowerCase());
  const nearest = candidates.length > 0 ? closest(wanted, candidates) : undefined;
  const isNear = nearest !== undefined && distance(wanted, nearest) <= Math.min(3, wanted.length / 3);

  return new Refusal("not-found", `There is no ${noun} ${name}.`, {
    hint: isNear ? `Did you mean ${known[candidates.indexOf(nearest)]}?` : otherwise,
  });
}
