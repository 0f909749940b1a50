import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import type { LogEntry } from "../../../../agents/adapter.ts";
import { ADAPTERS } from "../../../../agents/adapters.ts";
import { parseEvent } from "../../../../agents/transcript.ts";

const AnyEvent = v.looseObject({ type: v.string() });

// A record does not say which runtime wrote its log, and the portfolio may have changed since.
const NARRATORS = Object.values(ADAPTERS).flatMap(({ narrator }) => narrator ?? []);

/** Output as it was printed, less a terminal's colours. */
export function plainEntries(output: string): LogEntry[] {
  return output === "" ? [] : [{ kind: "text", text: stripVTControlCharacters(output) }];
}

/** What an agent said and did. A line that is no known event stays as it is. */
export function agentEntries(output: string): LogEntry[] {
  const entries: LogEntry[] = [];

  for (const line of output.split(/(?<=\n)/)) {
    for (const { kind, text } of narrated(line) ?? plainEntries(line)) {
      const last = entries.at(-1);
      const plain = stripVTControlCharacters(text);
      const isRepeat = last?.kind === kind && last.text === plain && kind === "error";

      if (last?.kind === kind && (kind === "text" || kind === "words")) last.text += plain;
      else if (!isRepeat) entries.push({ kind, text: plain });
    }
  }
  return entries;
}

function narrated(line: string): LogEntry[] | undefined {
  const event = line.startsWith("{") ? parseEvent(AnyEvent, line) : undefined;
  const narrators = NARRATORS.filter(({ eventTypes }) => event && eventTypes.test(event.type));
  if (narrators.length === 0) return undefined;

  return narrators.map(({ narrate }) => narrate(event)).find((entries) => entries.length > 0) ?? [];
}
