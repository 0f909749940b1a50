import * as v from "valibot";
import { cut } from "../base/wording.ts";
import {
  type AgentEvent,
  type Conclusion,
  type Exit,
  type Narrator,
  type Transcript,
  USAGE_FIGURES,
  type Usage,
} from "./adapter.ts";

/** In characters. */
export const LONGEST_ANSWER = 4 * 1024 * 1024;

/**
 * The last `LONGEST_ANSWER` characters of a text that comes in pieces. A string that is added to millions of times
 * takes many times its length, so they are kept in a buffer, which wraps around once it is full.
 */
export class AnswerText {
  private bytes = Buffer.alloc(0);
  private length = 0;

  /** Whether its start is lost. */
  get isCut(): boolean {
    return this.length > LONGEST_ANSWER;
  }

  add(piece: string): void {
    const needed = 2 * Math.min(this.length + piece.length, LONGEST_ANSWER);
    if (needed > this.bytes.length)
      this.bytes = Buffer.concat([this.bytes], Math.min(2 * needed, 2 * LONGEST_ANSWER));

    for (let rest = piece; rest !== ""; ) {
      const written = this.bytes.write(rest, 2 * (this.length % LONGEST_ANSWER), "utf16le") / 2;
      this.length += written;
      rest = rest.slice(written);
    }
  }

  clear(): void {
    this.length = 0;
  }

  toString(): string {
    if (!this.isCut) return this.bytes.toString("utf16le", 0, 2 * this.length);
    const end = 2 * (this.length % LONGEST_ANSWER);
    return this.bytes.toString("utf16le", end) + this.bytes.toString("utf16le", 0, end);
  }
}

const MOST_DENIALS = 20;

/** What the transcripts of all runtimes that print events keep track of. */
export abstract class EventTranscript implements Transcript {
  session: string | undefined;
  activity: string | undefined;
  readonly usage: Usage = {};
  readonly denials: string[] = [];
  /** By id, each with whatever its runtime must remember of it. */
  protected readonly runningTools = new Map<string, string | undefined>();

  abstract readonly finished: boolean;
  abstract read(line: string): void;
  abstract conclude(exit: Exit): Conclusion;

  get usingTool(): boolean {
    return this.runningTools.size > 0;
  }

  /** Only a tool's result grows so long. If it names no tool, none may go on excusing a silence. */
  miss(start: string): void {
    const running = [...this.runningTools.keys()];
    const named = running.filter((id) => start.includes(JSON.stringify(id)));
    for (const id of named.length > 0 ? named : running) this.runningTools.delete(id);
  }

  protected beginTool(id: string, activity: string, note?: string): void {
    this.runningTools.set(id, note);
    this.activity = activity;
  }

  /** Adds a refused command or tool once. The list is bounded, as an agent may try without end. */
  protected noteDenial(what: string): void {
    const denial = brief(what);
    if (this.denials.length < MOST_DENIALS && !this.denials.includes(denial)) this.denials.push(denial);
  }

  /** Adds one request's figures, for runtimes that print zero where a provider reported nothing. */
  protected addUsage(more: Usage): void {
    for (const figure of [...USAGE_FIGURES, "cached_input_tokens"] as const) {
      const amount = more[figure];
      if (amount) this.usage[figure] = (this.usage[figure] ?? 0) + amount;
    }
  }
}

export function failedWith(message: string): Conclusion {
  return { failure: { kind: "error", message } };
}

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

const text = v.optional(v.string());

/** The parameters, under each runtime's names, that say what a tool works on. A model may send anything. */
export const ToolInput = v.fallback(
  v.object({
    command: text,
    pattern: text,
    path: text,
    file_path: text,
    filePath: text,
    notebook_path: text,
    url: text,
    query: text,
  }),
  {},
);
export type ToolInput = v.InferOutput<typeof ToolInput>;

const EDITORS = /^(?:edit|multiedit|notebookedit|write|write_file|replace)$/;

const VERBS: [tool: RegExp, verb: string][] = [
  [/^(?:bash|run_shell_command)$/, "running"],
  [EDITORS, "editing"],
  [/^(?:read|read_file)$/, "reading"],
  [/^(?:grep|grep_search|glob|find|(?:google_)?web_?search)$/, "searching for"],
  [/^web_?fetch$/, "fetching"],
];

/** A few words for a tool call: `editing src/retry.js`. */
export function toolActivity(tool: string, input: ToolInput): string {
  return brief(describeCall(tool, input));
}

function describeCall(tool: string, input: ToolInput): string {
  const verb = VERBS.find(([names]) => names.test(tool))?.[1];
  const subject = subjectOf(input);
  return verb && subject ? `${verb} ${subject}` : `using ${tool}`;
}

/** A refused call as a person would name it: the command, or the tool and its file. */
export function toolCall(tool: string, input: ToolInput): string {
  return brief(input.command ?? `${tool} ${subjectOf(input) ?? ""}`);
}

function subjectOf(input: ToolInput): string | undefined {
  return (
    input.command ??
    input.pattern ??
    input.path ??
    input.file_path ??
    input.filePath ??
    input.notebook_path ??
    input.url ??
    input.query
  );
}

export function narrator<Schema extends v.GenericSchema>(
  eventTypes: RegExp,
  schema: Schema,
  narrate: (event: v.InferOutput<Schema>) => AgentEvent[],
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

type Wording = "says" | "words" | "thinks" | "error" | "note";

export function entry(kind: Wording, text: string | null | undefined): AgentEvent[] {
  return text && (kind === "words" || text.trim()) ? [{ kind, text }] : [];
}

/** A command is given whole, since it is what a reader looks for. */
export function callEntry(id: string, tool: string, input: ToolInput): AgentEvent[] {
  const name = tool.toLowerCase();
  const path = input.path ?? input.file_path ?? input.filePath ?? input.notebook_path;
  const text = input.command ? `$ ${input.command}` : describeCall(name, input);
  return [{ kind: "tool", id, text, ...(path && EDITORS.test(name) && { edits: [path] }) }];
}

export function resultEntry(id: string, text: string | null | undefined, failed: boolean): AgentEvent[] {
  return [{ kind: "result", id, text: text ?? "", failed }];
}

/** Runtimes print zero for a figure that their provider did not report. */
export function usageEntry(figures: Usage, { wholeSession = false } = {}): AgentEvent[] {
  const usage: Usage = Object.fromEntries(Object.entries(figures).filter(([, amount]) => amount));
  if (Object.keys(usage).length === 0) return [];
  return [{ kind: "usage", usage, ...(wholeSession && { whole_session: true }) }];
}

/** What a terminal is left showing of a line in which each carriage return began anew. */
export function lastState(line: string): string {
  return (
    line
      .replaceAll("\x1b[2K", "")
      .replaceAll("\x1b[K", "")
      .split("\r")
      .findLast((state) => state.trim()) ?? ""
  );
}
