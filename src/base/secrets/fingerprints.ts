import { digest } from "../names.ts";
import { type Secret, SHORTEST_SECRET } from "./values.ts";

/** Lets a process that was not given a secret recognise it in a text. The value cannot be read from it. */
export interface Fingerprint {
  name: string;
  length: number;
  words: number;
  /** A weak hash of the first characters, which says where the digest is worth working out. */
  opening: number;
  digest: string;
}

const DIGEST_LENGTH = 32;
/** Each character moves the hash on by two bits, so only the last SHORTEST_SECRET count. */
const OPENINGS = 4 ** SHORTEST_SECRET;

const rolled = (hash: number, code: number): number => ((hash << 2) ^ code) & (OPENINGS - 1);

export function fingerprintOf({ name, value }: Secret): Fingerprint {
  let opening = 0;
  for (let at = 0; at < SHORTEST_SECRET; at++) opening = rolled(opening, value.charCodeAt(at));
  const words = value.split(/\s+/).length;
  return { name, length: value.length, words, opening, digest: digest(value, DIGEST_LENGTH) };
}

/** The secrets of these fingerprints that the text holds. */
export function recognise(text: string, fingerprints: Fingerprint[]): Secret[] {
  const isOpening = new Uint8Array(OPENINGS);
  for (const { opening } of fingerprints) isOpening[opening] = 1;

  const found = new Map<string, Secret>();
  for (let at = 0, hash = 0; at < text.length; at++) {
    hash = rolled(hash, text.charCodeAt(at));
    const start = at + 1 - SHORTEST_SECRET;
    if (!isOpening[hash] || start < 0) continue;

    for (const { name, length, digest: wanted } of fingerprints.filter(({ opening }) => opening === hash)) {
      const value = text.slice(start, start + length);
      if (digest(value, DIGEST_LENGTH) === wanted) found.set(value, { name, value });
    }
  }
  return [...found.values()];
}

/** How much of the text's end could be the beginning of such a secret, for all that its fingerprint tells. */
export function possibleBeginning(text: string, { length, words }: Fingerprint): number {
  const parts = text.slice(1 - length).split(/(?<=\s)(?=\S)/);
  const ended = /\s$/.test(text) ? [...parts, ""] : parts;
  return ended.slice(-words).join("").length;
}
