import type { State } from "js-yaml";

type Listener = (event: string, state: State) => void;

export class TooManyValues extends Error {}

/** A listener for js-yaml that ends the reading at the limit, before the values fill the memory. */
export function countingValues(most: number, next: Listener | undefined): Listener {
  let count = 0;
  let previous = "";

  return (event, state) => {
    // What closes right after it opened holds no other value.
    if (event === "close" && previous === "open" && ++count > most)
      throw new TooManyValues(`The file holds more than ${most} keys and values, the limit.`);
    previous = event;
    next?.(event, state);
  };
}
