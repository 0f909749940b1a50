/** Text that starts like a JSON object. It may still be broken. */
export type JsonSpan = { text: string; end: number; closed: boolean };

const OPENING = /\{\s*(?:"[^"\n{]{0,200}"|'\w{1,200}'|“\w{1,200}”|decision|gitmoot_result)\s*:/g;

/** The outermost objects in prose, in order. No text is read twice, whatever it holds. */
export function jsonSpans(prose: string): JsonSpan[] {
  const spans: JsonSpan[] = [];
  const opening = new RegExp(OPENING);

  for (let match = opening.exec(prose); match; match = opening.exec(prose)) {
    const { end, closed } = extentOf(prose, match.index);
    spans.push({ text: prose.slice(match.index, end), end, closed });
    opening.lastIndex = end;
  }
  return spans;
}

/** An object that is never closed ends at a code fence, or where one starts that cannot be part of it. */
function extentOf(prose: string, start: number): { end: number; closed: boolean } {
  let depth = 0;
  let valueMayFollow = true;
  let previous = "";

  for (let at = start; at < prose.length; at++) {
    const character = prose.charAt(at);
    if (character.trim() === "") continue;
    if (prose.startsWith("```", at) || (character === "{" && !valueMayFollow)) {
      return { end: at, closed: false };
    }

    if (character === '"') at = endOfString(prose, at);
    if (character === "{") depth++;
    if (character === "}" && --depth === 0) return { end: at + 1, closed: true };

    valueMayFollow = "[,".includes(character) || (character === ":" && `"'”`.includes(previous));
    previous = character;
  }
  return { end: prose.length, closed: false };
}

/** A JSON string holds no line break, so a stray quote spoils one line at most. */
function endOfString(prose: string, start: number): number {
  let at = start + 1;
  while (at < prose.length && prose[at] !== '"' && prose[at] !== "\n") at += prose[at] === "\\" ? 2 : 1;
  return at;
}
