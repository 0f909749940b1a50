import { useEffect, useState } from "preact/hooks";
import type { OutputOf } from "../api/query.ts";
import type { show } from "../api/surroundings.ts";
import { fetchQuery } from "./request.ts";

/** Asked once, and again only after the server was away, since another may have taken its place. */
export function useSurroundings(isAway: boolean): OutputOf<typeof show> {
  const [surroundings, setSurroundings] = useState({ program: "deskmoot", hasQueue: false });

  useEffect(() => {
    // A failure shows in the page's own query.
    if (!isAway) fetchQuery<typeof show>("surroundings/show").then(setSurroundings, () => {});
  }, [isAway]);

  return surroundings;
}
