import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { Refusal } from "../../store/refusal.ts";

const HeaderSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ type: v.literal("session"), id: v.string() }),
);

/** A transcript's bytes, and the session that its first line names. */
export function readSessionFile(path: string): { id: string; bytes: Buffer } {
  const hint = "Pi shows the path with /session, and writes the file after the first message.";
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Refusal("no-transcript", `There is no Pi transcript at ${path}.`, { hint });
  }

  const bytes = readFileSync(path);
  const lineEnd = bytes.indexOf("\n");
  const header = v.safeParse(
    HeaderSchema,
    bytes.toString("utf8", 0, lineEnd < 0 ? undefined : lineEnd).trim(),
  );
  if (header.success) return { id: header.output.id, bytes };
  throw new Refusal("bad-transcript", `${path} does not begin with the header of a Pi session.`, { hint });
}

export function requireSessionFile(path: string, session: string): void {
  const { id } = readSessionFile(path);
  if (id === session) return;
  throw new Refusal("bad-transcript", `${path} is the transcript of ${id}, not of ${session}.`, {
    hint: "Pi shows its session and path with /session.",
  });
}
