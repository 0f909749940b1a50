import type { Listing } from "../../store/store.ts";
import type { Context } from "../call/context.ts";

/** Names the files that a listing could not read and went on without. */
export function warnOfFaults(context: Pick<Context, "warn">, faults: Listing<unknown>["faults"]): void {
  for (const { file, line, message } of faults) {
    context.warn(`Left out ${file}${line ? `:${line}` : ""}: ${message}`);
  }
}
