import { type Fingerprint, fingerprintOf, possibleBeginning, recognise } from "./fingerprints.ts";
import type { SecretMatch } from "./shapes.ts";
import { findShapes } from "./shapes.ts";
import type { Secret } from "./values.ts";
import { SHORTEST_SECRET, secretsOfVariables } from "./values.ts";

const MASK = /\[masked(?: [\w .-]{1,100})?\**\]/g;
const HTML_ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };

const remembered = new Map<string, Secret>();
const readEnvironments = new WeakSet<NodeJS.ProcessEnv>();
let known: Secret[] = [];
/** By their digests, the secrets that this process has only a fingerprint of. */
const unknown = new Map<string, Fingerprint>();

/** From now on this process masks these values. A later name for a value replaces the earlier. */
export function rememberSecrets(secrets: Secret[]): void {
  for (const secret of secrets) remembered.set(secret.value, secret);
  known = [...remembered.values()];
  if (unknown.size > 0) for (const { digest } of fingerprintsOf(secrets)) unknown.delete(digest);
}

/** One for each way in which a secret may be spelt. */
export function fingerprintsOf(secrets: Secret[]): Fingerprint[] {
  return secrets.flatMap((secret) => spellingsOf(secret).map((value) => fingerprintOf({ ...secret, value })));
}

/** From now on this process masks these secrets too, and learns each when it first meets it. */
export function rememberFingerprints(fingerprints: Fingerprint[]): void {
  rememberVariables(process.env);
  for (const fingerprint of fingerprints) unknown.set(fingerprint.digest, fingerprint);
  for (const { digest } of fingerprintsOf(known)) unknown.delete(digest);
}

export function rememberVariables(env: NodeJS.ProcessEnv): void {
  if (readEnvironments.has(env)) return;
  readEnvironments.add(env);
  rememberSecrets(secretsOfVariables(env));
}

export function secretsIn(text: string): SecretMatch[] {
  rememberVariables(process.env);
  if (unknown.size > 0) rememberSecrets(recognise(text, [...unknown.values()]));
  return findSecrets(text, known);
}

/** What stands in a secret's place. It needs no escaping in JSON or HTML. */
export function maskFor({ label }: SecretMatch): string {
  return `[masked ${label
    .replace(/ in .*/s, "")
    .replace(/[^\w .-]/g, "_")
    .slice(0, 100)}]`;
}

/** The text without its secrets. JSON stays JSON. */
export function mask(text: string): string {
  let masked = "";
  let position = 0;
  for (const finding of secretsIn(text)) {
    masked += text.slice(position, finding.start) + maskFor(finding);
    position = finding.end;
  }
  return masked + text.slice(position);
}

/** How a well-known token, the password of a URL and a private key look before they are whole. */
const SHAPES_SO_FAR = [
  /(?<![\w.-])[A-Za-z]+(?:[_-]|\d[\w.+/=-]{3})[\w.+/=-]*$/,
  /(?:eyJ|AKIA|ASIA|AIza|SG\.)[\w.-]*$/,
  /(?<=:\/\/[^\s:/@]{0,256}:)[^\s/@"]+$/,
  /(?<=BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)[\s\w+/=\\]+$/,
];
const LONGEST_TOKEN = 4096;

/** How many characters at the end of a text that is still being written may turn out to begin a secret. */
export function beginningOfSecret(text: string): number {
  rememberVariables(process.env);
  const end = text.slice(-LONGEST_TOKEN);
  const lengths = [
    ...SHAPES_SO_FAR.map((shape) => shape.exec(end)?.[0].length ?? 0),
    ...known.flatMap(spellingsOf).map((spelling) => overlap(end, spelling)),
    ...[...unknown.values()].map((fingerprint) => possibleBeginning(end, fingerprint)),
  ];
  return lengths.reduce((a, b) => Math.max(a, b));
}

/** The length of the longest beginning of `value` with which the text ends. */
function overlap(text: string, value: string): number {
  for (let at = Math.max(0, text.length - value.length); at < text.length; at++) {
    if (text[at] === value[0] && value.startsWith(text.slice(at))) return text.length - at;
  }
  return 0;
}

/** Masks a text that is still being written, and leaves out an end that may turn out to begin a secret. */
export function maskUnfinished(unfinished: string): string {
  const text = mask(unfinished);
  return text.slice(0, text.length - beginningOfSecret(text));
}

/** Masks every text in plain data, but for those directly under a key that `spares` matches. */
export function maskData<T>(data: T, spares?: RegExp, key = ""): T {
  if (typeof data === "string") return spares?.test(key) ? data : (mask(data) as T);
  if (Array.isArray(data)) return data.map((item) => maskData(item, spares, key)) as T;
  if (data === null || typeof data !== "object" || Object.getPrototypeOf(data) !== Object.prototype)
    return data;

  const fields = Object.entries(data).map(([name, field]) => [name, maskData(field, spares, name)]);
  return Object.fromEntries(fields) as T;
}

/** Where the `known` values and well-known tokens stand in a text, in order and with no overlap. */
export function findSecrets(text: string, known: readonly Secret[]): SecretMatch[] {
  if (text.length < SHORTEST_SECRET) return [];

  const found = [...known.flatMap((secret) => findValue(text, secret)), ...findShapes(text)];
  if (found.length === 0) return found;

  // A value may be part of a name, and masking twice must change nothing.
  const inMask = new Uint8Array(text.length);
  for (const { index, 0: mask } of text.matchAll(MASK)) inMask.fill(1, index, index + mask.length);
  return joined(found.filter(({ start, end }) => !(inMask[start] && inMask[end - 1])));
}

function findValue(text: string, secret: Secret): SecretMatch[] {
  const found: SecretMatch[] = [];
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
function aroundEscapes(text: string, start: number, end: number): Pick<SecretMatch, "start" | "end"> {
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

function joined(findings: SecretMatch[]): SecretMatch[] {
  const apart: SecretMatch[] = [];
  for (const finding of findings.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else apart.push(finding);
  }
  return apart;
}
