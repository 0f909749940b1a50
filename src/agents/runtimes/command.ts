import type { Adapter, Conclusion, Exit, Transcript, Usage } from "../adapter.ts";
import { noAnswer } from "../failures.ts";
import { brief, LONGEST_ANSWER, lastState } from "../transcript.ts";

const TITLE = "The agent's program";
/** EX_TEMPFAIL of sysexits.h. */
const TRY_LATER = 75;
export const START_LEFT_OUT = "[The start of this answer is left out.]\n";

export const command: Adapter = {
  runtime: "command",
  title: "A command",
  instructionFiles: [],
  keyVariables: [],
  sessionVariables: [],
  streams: false,
  runningTotals: [],
  unenforced: {
    read: "A command has no read-only mode: it can write any file you can, though none reaches a branch.",
    edit: "A command has no sandbox: it can run anything and write any file you can.",
  },
  // Its arguments are its own business.
  choiceOptions: { model: [] },
  launch: ({ executable, args, model, effort }) => ({
    argv: [executable, ...args],
    env: { ...(model && { DESKMOOT_MODEL: model }), ...(effort && { DESKMOOT_EFFORT: effort }) },
  }),
  transcript: () => new CommandTranscript(),
};

class CommandTranscript implements Transcript {
  readonly session = undefined;
  readonly usage: Usage = {};
  readonly usingTool = false;
  readonly finished = false;
  readonly denials: string[] = [];
  private output = "";
  private lastWords = "";
  private shortened = false;

  get activity(): string | undefined {
    return brief(lastState(this.lastWords)) || undefined;
  }

  read(line: string): void {
    this.output += `${line}\n`;
    if (line.trim()) this.lastWords = line;
    // Cutting only at twice the limit keeps the copying in proportion to the output.
    if (this.output.length > 2 * LONGEST_ANSWER) this.keepEnd();
  }

  conclude(exit: Exit): Conclusion {
    if (exit.status !== 0) {
      const failure = noAnswer(TITLE, { ...exit, stderr: exit.stderr.trim() || this.output });
      return { failure: exit.status === TRY_LATER ? { ...failure, kind: "rate_limit" } : failure };
    }
    if (this.output.length > LONGEST_ANSWER) this.keepEnd();
    return { answer: (this.shortened ? START_LEFT_OUT : "") + this.output.trimEnd() };
  }

  /** A result stands at the end of an answer. */
  private keepEnd(): void {
    this.output = this.output.slice(-LONGEST_ANSWER);
    this.shortened = true;
  }
}
