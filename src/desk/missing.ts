import { nearest } from "../base/nearest.ts";
import { Refusal } from "../base/refusal.ts";

/** The refusal for a record that is not there. It offers a near name if there is one, else `otherwise`. */
export function noSuch(noun: string, name: string, known: string[], otherwise: string): Refusal {
  const meant = nearest(name, known);
  return new Refusal("not-found", `There is no ${noun} ${name}.`, {
    hint: meant ? `Did you mean ${meant}?` : otherwise,
  });
}
