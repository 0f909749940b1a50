import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import { eng } from "stopword";

const LONGEST_QUERY = 50_000;
const LONGEST_WORD = 40;
const FILLER = new Set([...eng, "does", "its", "not", "no", "so", "when", "why", "will", "s", "t"]);

const segmenter = new Intl.Segmenter("en", { granularity: "word" });
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const WORD = new RegExp(`[\\p{L}\\p{M}\\p{N}]{1,${LONGEST_WORD}}`, "gu");

/** The memories that share a telling word with `query`, best first by BM25, and then newest first. */
export function rankMemories<Memory extends { body: string }>(
  memories: Memory[],
  query: string,
  { prefix = false } = {},
): Memory[] {
  const wanted = new Set(termsOf(query.slice(0, LONGEST_QUERY)));
  const index = new MiniSearch<{ id: number; body: string }>({ fields: ["body"], tokenize: termsOf });
  index.addAll(memories.map(({ body }, id) => ({ id, body })));

  return index
    .search(query, { tokenize: () => [...wanted], prefix })
    .sort((a, b) => b.score - a.score || b.id - a.id)
    .flatMap(({ id }) => memories[id] ?? []);
}

function termsOf(text: string): string[] {
  const words = (text.toLowerCase().match(WORD) ?? []).flatMap((run) =>
    UNSPACED_SCRIPT.test(run) ? Array.from(segmenter.segment(run), ({ segment }) => segment) : run,
  );
  return words.filter((word) => !FILLER.has(word)).map((word) => stemmer(word));
}
