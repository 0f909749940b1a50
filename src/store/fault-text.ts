import type { Listing } from "./listing.ts";

/** Names the files that a listing could not read and went on without. */
export function warnOfFaults(context: { warn(text: string): void }, faults: Listing<unknown>["faults"]): void {
  for (const { file, line, message } of faults) {
    context.warn(`Left out ${file}${line ? `:${line}` : ""}: ${message}`);
  }
}
