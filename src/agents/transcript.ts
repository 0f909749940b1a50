import type { Conclusion, Exit, Transcript, Usage } from "./adapter.ts";
import { USAGE_FIGURES } from "./adapter.ts";
import { brief } from "./events.ts";

/** In characters. */
export const LONGEST_ANSWER = 4 * 1024 * 1024;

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
    for (const figure of USAGE_FIGURES) {
      const amount = more[figure];
      if (amount) this.usage[figure] = (this.usage[figure] ?? 0) + amount;
    }
  }
}

export function failedWith(message: string): Conclusion {
  return { failure: { kind: "error", message } };
}
