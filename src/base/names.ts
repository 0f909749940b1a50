import { Refusal } from "./refusal.ts";
import { cut } from "./wording.ts";

/** File names end at 255 bytes, and the store adds endings such as `.reviews.yaml.lock`. */
const LONGEST_NAME_BYTES = 230;

/** Lower-case letters, digits and single hyphens; `fallback` when the text has none of those. */
export function slug(text: string, fallback: string, maxLength = Number.POSITIVE_INFINITY): string {
  const whole = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  if (whole.length <= maxLength) return whole || fallback;

  const lastBoundary = whole.lastIndexOf("-", maxLength);
  return whole.slice(0, lastBoundary > 0 ? lastBoundary : maxLength);
}

// Loaded on first use: it costs milliseconds that commands which only read should not pay.
function crypto(): typeof import("node:crypto") {
  return process.getBuiltinModule("node:crypto");
}

export function randomHex(digits: number): string {
  return crypto().randomBytes(digits).toString("hex").slice(0, digits);
}

/** The start of the text's SHA-256, for ids that derive from their cause. */
export function digest(text: string, digits: number): string {
  return crypto().createHash("sha256").update(text).digest("hex").slice(0, digits);
}

export function now(): string {
  return new Date().toISOString();
}

/** Lets through only what is safe as one file or folder name inside the Desk. */
export function requireName(noun: string, name: string): string {
  const flaw = flawOf(name);
  if (flaw === undefined) return name;

  const shown = JSON.stringify(cut(name, 61));
  throw new Refusal("bad-name", `The ${noun} name ${shown} ${flaw}.`, {
    hint: "Use a short name of letters, digits, dots, hyphens and underscores.",
  });
}

function flawOf(name: string): string | undefined {
  if (name.trim() === "") return "is empty";
  if (Buffer.byteLength(name) > LONGEST_NAME_BYTES) return `is longer than ${LONGEST_NAME_BYTES} bytes`;
  if (/[/\\]/.test(name)) return "holds a slash";
  if (name.startsWith(".")) return "starts with a dot";
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return "holds a character that cannot be printed";
  return undefined;
}

/** The trailer by which a landing's commit names its task. */
export const TASK_TRAILER = "Deskmoot-Task";

/** The full id of a Git object, under SHA-1 or SHA-256. */
export const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
