import { followProcess } from "./follow.ts";
import { processState } from "./state.ts";

/** Ends whatever is left of a process, whoever started it. One that had already ended keeps its ending. */
export async function endProcess(folder: string): Promise<void> {
  if (processState(folder) === "unstarted") return;
  await followProcess(folder, { signal: AbortSignal.abort() });
}
