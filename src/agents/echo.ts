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
