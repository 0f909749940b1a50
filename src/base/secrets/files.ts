import { closeSync, constants, fstatSync, futimesSync, openSync, readSync, writeSync } from "node:fs";
import { collectGarbageAfter } from "../garbage.ts";
import { beginningOfSecret, maskFor, secretsIn } from "./mask.ts";
import type { SecretMatch } from "./shapes.ts";

const CHUNK_BYTES = 1024 * 1024;
/** So much is looked at on each side of a piece, for a secret that lies across its edge. */
const MARGIN_BYTES = 16 * 1024;

/** The text in those fields of JSON events by which ACP, Pi and Gemini CLI stream. */
const STREAMED_FIELDS = ["text", "delta", "content"].map(
  (name) => new RegExp(String.raw`(?<="${name}":")(?:[^"\\\n]|\\.){1,4000}(?=")`, "g"),
);

/** A piece of a file without its secrets. Each mask is as long as what it hides, so positions stay true. */
export function readMasked(fd: number, position: number, length: number): Buffer {
  const { bytes, from, findings } = readAround(fd, position, length);
  for (const finding of findings) bytes.write(fittedMask(finding), finding.start, "latin1");
  return bytes.subarray(position - from, position - from + length);
}

/** Marks an event that holds only a part of a message. */
const STREAMED_PART = /"delta":|_chunk"/;

/** How much of a growing file can be shown. What follows may be the beginning of a secret, which no mask knows yet. */
export function settledSize(fd: number, size: number): number {
  const from = Math.max(0, size - MARGIN_BYTES);
  const buffer = Buffer.allocUnsafe(size - from);
  const text = buffer.toString("latin1", 0, readSync(fd, buffer, 0, buffer.length, from));

  const lines = text.split("\n").slice(0, -1);
  const others = lines.findLastIndex((line) => !STREAMED_PART.test(line)) + 1;
  const parts = lines.slice(others).join("\n");
  const partsAt = lines.slice(0, others).reduce((sum, line) => sum + line.length + 1, 0);

  const heldLines = STREAMED_FIELDS.flatMap((field) => {
    const { joined, pieces } = streamedText(parts, field);
    const held = joined.length - beginningOfSecret(joined);
    const first = pieces.find(({ end }) => end > held);
    return first ? partsAt + parts.lastIndexOf("\n", first.start + first.shift) + 1 : [];
  });
  return from + Math.min(text.length - beginningOfSecret(text), ...heldLines);
}

/** Overwrites the secrets of a file where they stand. It needs no room, and can be repeated after a kill. */
export function maskFile(path: string): void {
  const fd = openSync(path, constants.O_RDWR | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { size, atime, mtime } = fstatSync(fd);
    for (let position = 0; position < size; position += CHUNK_BYTES) {
      const { from, findings } = readAround(fd, position, Math.min(CHUNK_BYTES, size - position));
      // One that begins further on may be cut short by the margin, and the next chunk has it whole.
      const begun = findings.filter(({ start }) => from + start < position + CHUNK_BYTES);
      for (const finding of begun) writeSync(fd, fittedMask(finding), from + finding.start, "latin1");
      // A log's time says when its program last spoke.
      if (begun.length > 0) futimesSync(fd, atime, mtime);
    }
  } finally {
    closeSync(fd);
  }
}

/** For text that is to be read, where the length of a mask no longer matters. */
export function withoutPadding(text: string): string {
  return text.replace(/(\[masked(?: [\w .-]{1,100})?)\*+\]/g, "$1]");
}

function readAround(
  fd: number,
  position: number,
  length: number,
): { bytes: Buffer; from: number; findings: SecretMatch[] } {
  // It is held twice, as bytes and as text.
  collectGarbageAfter(2 * length);
  const from = Math.max(0, position - MARGIN_BYTES);
  const buffer = Buffer.allocUnsafe(position - from + length + MARGIN_BYTES);
  const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, from));
  // In Latin-1 each byte is one character, whatever the program printed.
  const text = bytes.toString("latin1");
  return { bytes, from, findings: [...streamedSecrets(text), ...secretsIn(text)] };
}

/** An agent's words may come a few letters to an event. Gives each piece of a secret that lies across events. */
function streamedSecrets(text: string): SecretMatch[] {
  return STREAMED_FIELDS.flatMap((field) => {
    const { joined, pieces } = streamedText(text, field);
    return secretsIn(joined).flatMap(({ label, start, end }) => {
      const holding = pieces.filter((piece) => piece.start < end && piece.end > start);
      if (holding.length < 2) return [];
      return holding.map((piece) => ({
        label,
        start: Math.max(start, piece.start) + piece.shift,
        end: Math.min(end, piece.end) + piece.shift,
      }));
    });
  });
}

/** Where a piece lies in the joined words, and how much further on in the text. */
interface Piece {
  start: number;
  end: number;
  shift: number;
}

function streamedText(text: string, field: RegExp): { joined: string; pieces: Piece[] } {
  let joined = "";
  const pieces = [...text.matchAll(field)].map(({ index, 0: words }) => {
    const start = joined.length;
    joined += words;
    return { start, end: joined.length, shift: index - start };
  });
  return { joined, pieces };
}

function fittedMask(finding: SecretMatch): string {
  const length = finding.end - finding.start;
  const fitting = [maskFor(finding), "[masked]"].find((mask) => mask.length <= length);
  return fitting ? `${fitting.slice(0, -1).padEnd(length - 1, "*")}]` : "*".repeat(length);
}
