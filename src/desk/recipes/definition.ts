export interface Lens {
  id: string;
  /** Knows a coordinator's own name for it. */
  named: RegExp;
  questions: string;
}

/** What the engine imposes on the legs, whatever the coordinator answers. */
export type Pattern =
  /** One review for each lens, side by side, and one verdict. */
  | { kind: "panel"; lenses: Lens[] }
  /** Producers, and then another agent's verify of all that they made. */
  | { kind: "verified" };

/** All that is particular to a recipe. Its name is also that of its template. */
export interface RecipeDefinition {
  name: string;
  description: string;
  /** The only kind of work that it does, if it is not for any. */
  work?: "review" | "implement";
  pattern: Pattern;
  /** For the coordinator. It must hold no whole result, because one that repeats its prompt does not count. */
  prompt: string;
}
