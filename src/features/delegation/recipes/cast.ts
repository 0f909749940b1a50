import type { Delegation } from "../../../agents/delegation.ts";
import type { RecipeContext } from "../recipe.ts";
import { chosenFor, freshest, isSame, portfolioOf, type Worker, workersOf } from "./workers.ts";

/** Who produces and who verifies. The coordinator's choices stand as long as nobody judges their own work. */
export function cast(
  producers: Delegation[],
  verifies: Delegation[],
  context: RecipeContext,
): { authors: Worker[]; judges: Worker[] } {
  const workers = workersOf(context);
  const pastAuthors = context.earlier
    .filter(({ synthesis_rule }) => synthesis_rule !== "verify")
    .flatMap((leg) => chosenFor(leg, context) ?? []);
  const strongest = workers.find(({ id }) => id === portfolioOf(context.options)[0]?.name) as Worker;
  let authors = producers.map((leg) => chosenFor(leg, context) ?? pastAuthors[0] ?? strongest);

  const judges: Worker[] = [];
  for (const leg of verifies) {
    const chosen = chosenFor(leg, context);
    const writers = [...pastAuthors, ...authors];
    const pick = (barred: Worker[]): Worker | undefined => {
      const isFree = (worker: Worker): boolean => !barred.some((other) => isSame(other, worker));
      if (chosen && isFree(chosen)) return chosen;
      return workers.some(isFree) ? freshest(workers.filter(isFree), writers) : undefined;
    };
    const judge = pick(writers) ?? pick(pastAuthors) ?? chosen ?? strongest;

    // Where everyone was given a part, the judge hands theirs on, if there is anyone to take it.
    const relief = writers.find((writer) => !isSame(writer, judge)) ?? judge;
    authors = authors.map((author) => (isSame(author, judge) ? relief : author));
    judges.push(judge);
  }
  return { authors, judges };
}
