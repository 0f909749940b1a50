import type { Store } from "../../store/store.ts";
import { holdsIn, isOpenTo, listMemories } from "./memory.ts";
import { isFitForPrompts, visibleLine } from "./memory-filter.ts";

const MOST_MEMORIES = 5;
const LONGEST_LINE = 800;
const CUT_MARK = " [the rest is left out]";

interface Reader {
  agent: string;
  project: string | undefined;
}

/** One bounded line for each memory that bears on `subject`, which is asked for only if there are any. */
export async function recall(desk: Store, reader: Reader, subject: () => string): Promise<string[]> {
  const open = listMemories(desk).rows.filter(
    (memory) => holdsIn(memory, reader.project) && isOpenTo(memory, reader.agent),
  );
  if (open.length === 0) return [];

  const { rankMemories } = await import("./memory-ranking.ts");
  const lines = new Set<string>();
  for (const { body } of rankMemories(open, subject())) {
    if (isFitForPrompts(body)) lines.add(bounded(visibleLine(body)));
    if (lines.size === MOST_MEMORIES) break;
  }
  return [...lines];
}

function bounded(line: string): string {
  const letters = [...line];
  return letters.length <= LONGEST_LINE ? line : letters.slice(0, LONGEST_LINE).join("") + CUT_MARK;
}
