import { type Finding, findShapes } from "./shapes.ts";
import { type Secret, SHORTEST_SECRET } from "./values.ts";

export type { Finding };

const MASK = /\[masked(?: [\w .-]{1,100})?\**\]/g;
const HTML_ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };

/** Where the `known` values and well-known tokens stand in a text, in order and with no overlap. */
export function findSecrets(text: string, known: readonly Secret[]): Finding[] {
  if (text.length < SHORTEST_SECRET) return [];

  const found = [...known.flatMap((secret) => findValue(text, secret)), ...findShapes(text)];
  if (found.length === 0) return found;

  // A value may be part of a name, and masking twice must change nothing.
  const inMask = new Uint8Array(text.length);
  for (const { index, 0: mask } of text.matchAll(MASK)) inMask.fill(1, index, index + mask.length);
  return joined(found.filter(({ start, end }) => !(inMask[start] && inMask[end - 1])));
}

function findValue(text: string, secret: Secret): Finding[] {
  const found: Finding[] = [];
  for (const spelling of spellingsOf(secret)) {
    for (let at = text.indexOf(spelling); at !== -1; at = text.indexOf(spelling, at + spelling.length)) {
      const label =
        secret.file && !secret.file.endsWith(secret.name) ? `${secret.name} in ${secret.file}` : secret.name;
      found.push({ label, ...aroundEscapes(text, at, at + spelling.length) });
    }
  }
  return found;
}

/** Half of an escape, left behind, would make a line of JSON unreadable. */
function aroundEscapes(text: string, start: number, end: number): Pick<Finding, "start" | "end"> {
  const splitsEscape = (at: number): boolean => {
    let first = at;
    while (text[first - 1] === "\\") first--;
    return (at - first) % 2 === 1 && /["\\/bfnrtu]/.test(text.charAt(at));
  };
  return { start: splitsEscape(start) ? start - 1 : start, end: splitsEscape(end) ? end + 1 : end };
}

const spellings = new WeakMap<Secret, string[]>();

/** As it is, and as it stands in JSON, in JSON within JSON, in a URL, in a page, and in bytes read as Latin-1. */
function spellingsOf(secret: Secret): string[] {
  const cached = spellings.get(secret);
  if (cached) return cached;

  const { value } = secret;
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const escaped = inJson(value);
  const asCode = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const all = [
    value,
    escaped,
    inJson(escaped),
    escaped.replace(/[^ -~]/g, asCode),
    escaped.replace(/[<>&]/g, asCode),
    escaped.replaceAll("/", "\\/"),
    encodeURIComponent(Buffer.from(value).toString()),
    value.replace(/[&<"]/g, (character) => HTML_ESCAPES[character] ?? character),
  ];
  const distinct = [...new Set(all.flatMap((text) => [text, Buffer.from(text).toString("latin1")]))];
  spellings.set(secret, distinct);
  return distinct;
}

function joined(findings: Finding[]): Finding[] {
  const apart: Finding[] = [];
  for (const finding of findings.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else apart.push(finding);
  }
  return apart;
}
