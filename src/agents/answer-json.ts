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

const ESCAPE = /\\+(?:u([0-9a-fA-F]{4})|[nrt])?/g;
const BRACE_OR_WORD = /[{}]|[\p{L}\p{N}]+/gu;

/**
 * Makes a test of whether an object is already in the prompt. Only the words between its braces are compared,
 * so diff prefixes, spacing, quoting, escaping and the order of fields hide nothing.
 */
export function echoesOf(prompt: string): (object: object) => boolean {
  let known: Set<number> | undefined;

  return (object) => {
    known ??= fingerprints(prompt);
    return [...fingerprints(JSON.stringify(object))].every((fingerprint) => known?.has(fingerprint));
  };
}

/** For each pair of braces, the sum of the hashes of the words in it. */
function fingerprints(text: string): Set<number> {
  const unescaped = text.replace(ESCAPE, (_, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : " ",
  );
  const found = new Set<number>();
  const sumsAtOpening: number[] = [];
  let sum = 0;

  for (const [token] of unescaped.matchAll(BRACE_OR_WORD)) {
    if (token === "{") sumsAtOpening.push(sum);
    else if (token !== "}") sum = (sum + hash(token)) | 0;
    else if (sumsAtOpening.length > 0) found.add((sum - (sumsAtOpening.pop() ?? 0)) | 0);
  }
  return found;
}

/** FNV-1a with a final mix, since the sums of plain FNV hashes of short words collide easily. */
function hash(word: string): number {
  let value = 0x811c9dc5;
  for (let at = 0; at < word.length; at++) value = Math.imul(value ^ word.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ (value >>> 15), 0x85ebca6b);
  return value ^ (value >>> 13);
}
