import type { Context } from "../engine/context.ts";
import type { Listing } from "./store.ts";

/** Names the files that a listing could not read and went on without. */
export function warnOfFaults(context: Pick<Context, "warn">, faults: Listing<unknown>["faults"]): void {
  for (const { file, line, message } of faults) {
    context.warn(`Left out ${file}${line ? `:${line}` : ""}: ${message}`);
  }
}
