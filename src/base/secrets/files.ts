import { closeSync, constants, fstatSync, futimesSync, openSync, readSync, writeSync } from "node:fs";
import { maskFor, secretsIn } from "./mask.ts";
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
    let joined = "";
    const pieces = [...text.matchAll(field)].map(({ index, 0: words }) => {
      const start = joined.length;
      joined += words;
      return { start, end: joined.length, shift: index - start };
    });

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

function fittedMask(finding: SecretMatch): string {
  const length = finding.end - finding.start;
  const fitting = [maskFor(finding), "[masked]"].find((mask) => mask.length <= length);
  return fitting ? `${fitting.slice(0, -1).padEnd(length - 1, "*")}]` : "*".repeat(length);
}
