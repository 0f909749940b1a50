import type { AgentEvent } from "../../agents/adapter.ts";
import { lastState } from "../../agents/transcript.ts";
import { REPLACE_LINE } from "../../base/safe-text.ts";
import type { View } from "../../base/view.ts";
import { cut, plural } from "../../base/wording.ts";
import { dollars } from "../../engine/records/usage.ts";

const FIRST_LINES = 4;
const LAST_LINES = 8;
const LONGEST_LINE = 400;

/** An event as `job logs` prints it. Only text and words may leave a line unfinished. */
export function eventText(event: AgentEvent, view: View): string {
  switch (event.kind) {
    case "text":
      return (event.replaces ? REPLACE_LINE : "") + event.text;
    case "words":
      return event.text;
    case "says":
      return `${event.text.trim()}\n`;
    case "thinks":
      return `${view.dim(hanging("thinking: ", event.text))}\n`;
    case "tool":
      return `${view.cyan(hanging("▸ ", event.text))}\n`;
    case "result":
      return resultLines(event, view)
        .map((line) => `  ${line}\n`)
        .join("");
    case "files":
      return `  ${view.green(gistOfFigures(event))}\n`;
    case "usage":
      return `${view.dim(`  (${gistOfFigures(event)})`)}\n`;
    case "error":
      return `${view.red(hanging("error: ", event.text))}\n`;
    case "note":
      return `${view.yellow(hanging("note: ", event.text))}\n`;
  }
}

/** The words for an event that has none of its own. */
export function gistOfFigures(event: Extract<AgentEvent, { kind: "files" | "usage" }>): string {
  if (event.kind === "files") return `changed ${event.paths.join(", ")}`;

  const { input_tokens, output_tokens, cost_usd } = event.usage;
  const figures = [
    input_tokens && `${input_tokens.toLocaleString("en-US")} tokens in`,
    output_tokens && `${output_tokens.toLocaleString("en-US")} tokens out`,
    cost_usd && dollars(cost_usd),
  ];
  return figures.filter(Boolean).join(", ") + (event.whole_session ? " in this session so far" : "");
}

function hanging(label: string, text: string): string {
  return label + text.trim().replace(/\r?\n/g, "\n  ");
}

/** The start and the end of a long result, which is where a command says what it does and how that went. */
function resultLines({ text, failed, call }: Extract<AgentEvent, { kind: "result" }>, view: View): string[] {
  const lines = text.trim() ? text.trimEnd().split("\n") : [];
  const hidden = lines.length - FIRST_LINES - LAST_LINES;
  if (hidden > 1) lines.splice(FIRST_LINES, hidden, `… ${plural(hidden, "more line")}, which --raw shows`);

  return [
    ...(call && (failed || lines.length > 0) ? [view.dim(`from ${view.oneLine(call, LONGEST_LINE)}`)] : []),
    ...lines.map((line) => view.dim(`│ ${cut(lastState(line), LONGEST_LINE)}`)),
    ...(failed ? [view.red("✗ failed")] : []),
  ];
}
