import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { Refusal, systemCode, UsageError } from "../base/refusal.ts";
import type { Context } from "./context.ts";

export const STDIN = "-";

/** The text of a file that the caller names, which may be a pipe, or of stdin. */
export async function givenText(file: string, maxBytes: number, context: Context): Promise<string> {
  if (context.readFile) return context.readFile(file, maxBytes);
  if (file !== STDIN) return readText(createReadStream(resolve(context.cwd, file)), file, maxBytes);

  const text = await context.stdin();
  if (Buffer.byteLength(text) > maxBytes) throw tooLong(nameOf(file), maxBytes);
  return text;
}

/** Unchanged apart from a leading BOM. Reading stops at the limit. */
export async function readText(
  bytes: AsyncIterable<Buffer>,
  file: string,
  maxBytes: number,
): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;

  try {
    for await (const chunk of bytes) {
      size += chunk.length;
      if (size > maxBytes) throw tooLong(nameOf(file), maxBytes);
      chunks.push(chunk);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw explain(error, nameOf(file));
  }
}

function nameOf(file: string): string {
  return file === STDIN ? "The text on stdin" : `The file ${file}`;
}

function explain(error: unknown, name: string): unknown {
  const refuse = (problem: string, hint: string): Refusal =>
    new Refusal("unreadable-text", `${name} ${problem}.`, { hint, cause: error });

  switch (systemCode(error)) {
    case undefined:
      return error;
    case "ENOENT":
      return refuse("does not exist", "A relative path starts from the current folder.");
    case "EISDIR":
      return refuse("is a folder", "Name a text file, or - for stdin.");
    case "ERR_ENCODING_INVALID_ENCODED_DATA":
      return refuse("is not UTF-8 text", "Save it as UTF-8, or convert it with iconv.");
    default:
      return refuse(`cannot be read (${systemCode(error)})`, "Check its path, owner and permissions.");
  }
}

export function tooLong(name: string, maxBytes: number): Refusal {
  return new Refusal("too-long", `${name} is over the limit of ${maxBytes.toLocaleString("en")} bytes.`, {
    hint: "Shorten it, or keep it in a file and give only that file's path in the text.",
  });
}

const PLACEHOLDER =
  /^(<id>: )?<(your answer|instructions|feedback|subject|goal|reason|result|text|command)>$/;

/** A hint that is pasted as it stands must not reach an agent as a person's word. */
export function requireFilledIn(text: string | undefined): void {
  if (!PLACEHOLDER.test(text?.trim() ?? "")) return;
  throw new UsageError(`${text} only marks the place for your own words.`, {
    hint: "Put them between the quotes, and repeat the command.",
  });
}

/** Set if the command took text from a file that Git ignores, which Jev must never be sent. */
export async function readsIgnoredFile(
  { textFiles = [], withholdsText, cwd }: Context,
  ownFile?: string,
): Promise<true | undefined> {
  if (withholdsText) return true;

  const files = ownFile === undefined ? textFiles : [...textFiles, ownFile];
  if (files.length === 0) return undefined;

  const { isIgnoredFile } = await import("../git/repository.ts");
  const ignored = await Promise.all(files.map((file) => isIgnoredFile(resolve(cwd, file), cwd)));
  return ignored.includes(true) || undefined;
}
