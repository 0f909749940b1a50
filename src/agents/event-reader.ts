import * as v from "valibot";
import { mask, maskUnfinished } from "../base/secrets/mask.ts";
import type { AgentEvent, Narrator } from "./adapter.ts";
import { lastState, parseEvent } from "./transcript.ts";

const AnyEvent = v.looseObject({ type: v.string() });

/** In characters. Plain text is passed on in pieces, but an event must be held whole. */
const LONGEST_TEXT = 64 * 1024;
const LONGEST_EVENT = 8 * 1024 * 1024;
const MOST_OPEN_CALLS = 200;
const TOO_LONG: AgentEvent = { kind: "note", text: "An event that is too long to read is left out here." };

type Call = Extract<AgentEvent, { kind: "tool" }>;

/**
 * Turns one stream of a program's output, in pieces of any size, into events, in bounded memory.
 * Without a narrator all of it is text, and so is any line that the narrator's runtime does not print.
 */
export class EventReader {
  /** The line whose end has not come, and how much of it has been given already. */
  private line = "";
  private lineShown = "";
  private lineIs: "text" | "event" | "too long" = "text";
  /** The same for an agent's streamed words, in which a secret is whole only once they are joined. */
  private words = "";
  private wordsShown = 0;
  private readonly calls = new Map<string, Call>();
  private last: AgentEvent | undefined;
  private events: AgentEvent[] = [];

  /** `shorten` takes the job's folder out of the paths in a text. */
  constructor(
    private readonly narrator?: Narrator,
    private readonly shorten: (text: string) => string = (text) => text,
  ) {}

  /** The events that this piece completes. */
  read(piece: string): AgentEvent[] {
    for (const [index, part] of piece.split("\n").entries()) {
      if (index > 0) this.endLine("\n");
      this.extendLine(part);
    }
    return this.take();
  }

  /** What is new in the words and the line that are still being written. `more` of that line is not yet read. */
  readUnfinished(more = ""): AgentEvent[] {
    this.showWords(maskUnfinished(this.words));
    const isText = this.lineIs === "text" && !(this.narrator && this.line === "" && more.startsWith("{"));
    const state = isText ? maskUnfinished(lastState(this.line + more)) : "";
    if (state !== "" && !this.lineShown.startsWith(state)) this.showLine(state, "");
    return this.take();
  }

  /** All that is left when the output has ended. */
  end(): AgentEvent[] {
    if (this.line !== "" || this.lineIs === "too long") this.endLine("");
    this.endWords();
    return this.take();
  }

  private take(): AgentEvent[] {
    const { events } = this;
    this.events = [];
    return events;
  }

  private extendLine(part: string): void {
    if (this.lineIs === "too long") return;
    if (this.line === "" && this.narrator && part.startsWith("{")) this.lineIs = "event";
    this.line += part;

    if (this.lineIs === "event" && this.line.length > LONGEST_EVENT) {
      this.line = "";
      this.lineIs = "too long";
    } else if (this.lineIs === "text" && this.line.length > LONGEST_TEXT) {
      this.line = lastState(this.line) + (this.line.endsWith("\r") ? "\r" : "");
      if (this.line.length > LONGEST_TEXT) this.endLine("");
    }
  }

  private endLine(ending: string): void {
    const { line, lineIs, narrator } = this;
    const event = lineIs === "event" ? parseEvent(AnyEvent, line) : undefined;

    if (lineIs === "too long") this.follow(TOO_LONG);
    else if (event && narrator?.eventTypes.test(event.type)) {
      for (const told of narrator.narrate(event)) this.follow(told);
    } else {
      this.endWords();
      this.showLine(line.includes("\r") ? lastState(line) : line, ending);
    }
    this.line = "";
    this.lineShown = "";
    this.lineIs = "text";
  }

  private showLine(state: string, ending: string): void {
    if (state.startsWith(this.lineShown))
      this.give({ kind: "text", text: state.slice(this.lineShown.length) + ending });
    else this.give({ kind: "text", text: state + ending, replaces: true });
    this.lineShown = state;
  }

  private showWords(words: string): void {
    if (words.length <= this.wordsShown) return;
    this.give({ kind: "words", text: words.slice(this.wordsShown) });
    this.wordsShown = words.length;
  }

  private endWords(): void {
    if (this.words === "") return;
    this.showWords(mask(this.words));
    this.words = "";
    this.wordsShown = 0;
  }

  private follow(event: AgentEvent): void {
    if (event.kind === "words") {
      this.words += event.text;
      if (this.words.length > LONGEST_TEXT) this.endWords();
      return;
    }
    this.endWords();

    // Some runtimes report an error once as it happens and again as the turn's end.
    const isRepeat = event.kind === "error" && this.last?.kind === "error" && this.last.text === event.text;
    if (event.kind === "tool") this.beginCall(event);
    else if (event.kind === "result") this.endCall(event);
    else if (event.kind === "files") this.giveFiles(event.paths);
    else if (!isRepeat) this.give(event);
  }

  /** A runtime may announce a call again as it learns more of it. */
  private beginCall(announced: Call): void {
    const call = { ...announced, text: this.shorten(announced.text) };
    if (this.calls.get(call.id)?.text !== call.text) this.give(call);
    this.calls.set(call.id, call);

    const [oldest = ""] = this.calls.keys();
    if (this.calls.size > MOST_OPEN_CALLS) this.calls.delete(oldest);
  }

  private endCall(result: Extract<AgentEvent, { kind: "result" }>): void {
    const call = this.calls.get(result.id);
    this.calls.delete(result.id);

    const followsCall = this.last?.kind === "tool" && this.last.id === result.id;
    this.give({
      ...result,
      text: this.shorten(result.text),
      ...(call && !followsCall && { call: call.text }),
    });
    if (call?.edits?.length && !result.failed) this.giveFiles(call.edits);
  }

  private giveFiles(paths: string[]): void {
    this.give({ kind: "files", paths: [...new Set(paths.map(this.shorten))] });
  }

  private give(event: AgentEvent): void {
    const before = this.events.at(-1);
    if (event.kind === "text" && !event.replaces && before?.kind === "text") before.text += event.text;
    else this.events.push(event);
    if (event.kind !== "usage") this.last = event;
  }
}
