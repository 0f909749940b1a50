import * as v from "valibot";
import { cut } from "../base/wording.ts";

/**
 * The event on one line of an agent's output. A line that is no JSON, or that the schema does not
 * describe, gives nothing: programs print notices among their events, and new versions add events.
 */
export function parseEvent<Schema extends v.GenericSchema>(
  schema: Schema,
  line: string,
): v.InferOutput<Schema> | undefined {
  // A failed parse costs a hundred times this look, and a program may print notices without end.
  if (!line.trimStart().startsWith("{")) return undefined;

  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    return undefined;
  }
  const parsed = v.safeParse(schema, json);
  return parsed.success ? parsed.output : undefined;
}

const BRIEF_LENGTH = 200;

/** The start of a command or path, on one line, for an activity or a denial. */
export function brief(text: string): string {
  return cut(text.trim(), BRIEF_LENGTH + 1).replace(/\s+/g, " ");
}
