import { createReadStream } from "node:fs";
import { tooLong } from "../commands/field-values.ts";
import { Refusal, systemCode } from "../store/refusal.ts";

export const STDIN = "-";

/** The text of a file or of stdin, unchanged apart from a leading BOM. Reading stops at the limit. */
export async function readLongText(source: string, maxBytes: number): Promise<string> {
  const name = source === STDIN ? "The text on stdin" : `The file ${source}`;
  const chunks: Buffer[] = [];
  let size = 0;

  try {
    for await (const chunk of source === STDIN ? process.stdin : createReadStream(source)) {
      size += chunk.length;
      if (size > maxBytes) throw tooLong(name, maxBytes);
      chunks.push(chunk);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw explain(error, name);
  }
}

function explain(error: unknown, name: string): unknown {
  const refuse = (problem: string, hint: string): Refusal =>
    new Refusal("unreadable-text", `${name} ${problem}.`, { hint, cause: error });

  switch (systemCode(error)) {
    case "ENOENT":
      return refuse("does not exist", "A relative path starts from the current folder.");
    case "EISDIR":
      return refuse("is a folder", "Name a text file, or - for stdin.");
    case "ERR_ENCODING_INVALID_ENCODED_DATA":
      return refuse("is not UTF-8 text", "Save it as UTF-8, or convert it with iconv.");
    default:
      return error;
  }
}
