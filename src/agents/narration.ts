import * as v from "valibot";
import type { LogEntry, Narrator } from "./adapter.ts";
import { type ToolInput, toolActivity } from "./tool-calls.ts";

export function narrator<Schema extends v.GenericSchema>(
  eventTypes: RegExp,
  schema: Schema,
  narrate: (event: v.InferOutput<Schema>) => LogEntry[],
): Narrator {
  return {
    eventTypes,
    narrate(event) {
      const parsed = v.safeParse(schema, event);
      return parsed.success ? narrate(parsed.output) : [];
    },
  };
}

/** A field that only a reader needs. Whatever it holds, its event still counts. */
export const shownText = v.fallback(v.optional(v.string()), undefined);

export function entry(kind: LogEntry["kind"], text: string | null | undefined): LogEntry[] {
  return text && (kind === "words" || text.trim()) ? [{ kind, text }] : [];
}

/** A command is given whole, since it is what a reader looks for. */
export function callEntry(tool: string, input: ToolInput): LogEntry[] {
  return entry("tool", input.command ? `$ ${input.command}` : toolActivity(tool.toLowerCase(), input));
}
