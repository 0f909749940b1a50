import * as v from "valibot";

/** One of a few lower-case words, in whatever letter case a person typed it. */
export function oneOf<const Word extends string>(words: readonly Word[]): v.GenericSchema<string, Word> {
  return v.pipe(v.string(), v.toLowerCase(), v.picklist(words));
}
