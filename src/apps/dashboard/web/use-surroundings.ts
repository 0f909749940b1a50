import { useEffect, useState } from "preact/hooks";
import type { show } from "../api/jobContext.ts";
import type { OutputOf } from "../api/query.ts";
import { fetchQuery } from "./request.ts";

/** Asked once, and again only after the server was away, since another may have taken its place. */
export function useSurroundings(isAway: boolean): OutputOf<typeof show> {
  const [jobContext, setSurroundings] = useState({ program: "deskmoot", hasQueue: false });

  useEffect(() => {
    // A failure shows in the page's own query.
    if (!isAway) fetchQuery<typeof show>("jobContext/show").then(setSurroundings, () => {});
  }, [isAway]);

  return jobContext;
}
