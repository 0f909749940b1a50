import type { Adapter, Conclusion, Exit, Transcript, Usage } from "../adapter.ts";
import { noAnswer } from "../failures.ts";
import { AnswerText, brief, lastState } from "../transcript.ts";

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
  /** A result stands at the end of an answer. */
  private readonly output = new AnswerText();
  private lastWords = "";

  get activity(): string | undefined {
    return brief(lastState(this.lastWords)) || undefined;
  }

  read(line: string): void {
    this.output.add(`${line}\n`);
    if (line.trim()) this.lastWords = line;
  }

  conclude(exit: Exit): Conclusion {
    const output = this.output.toString();
    if (exit.status !== 0) {
      const failure = noAnswer(TITLE, { ...exit, stderr: exit.stderr.trim() || output });
      return { failure: exit.status === TRY_LATER ? { ...failure, kind: "rate_limit" } : failure };
    }
    return { answer: (this.output.isCut ? START_LEFT_OUT : "") + output.trimEnd() };
  }
}
