import type { View } from "../../base/view.ts";
import type { Context } from "../../engine/context.ts";
import type { InputFields, InputOf } from "./fields.ts";

export const EXIT = { done: 0, failed: 1, usage: 2, paused: 3, interrupted: 130 } as const;

interface Description<Declared extends InputFields, Output> {
  /** Positional fields take the words of the command line in this order. `dryRun` is `--dry-run`. */
  input: Declared;
  /** Whole command lines, each starting with `deskmoot`. */
  examples: string[];
  /** What the command's help says beyond its summary in the table. */
  details?: string;
  /** The output for a person; `--json` prints the output itself. A result gains a final newline. */
  text(output: Output, view: View, input: InputOf<Declared>): string;
  /** For a stream, this is asked of the last item. */
  exitStatus?(output: NoInfer<Output>): number;
}

interface Answering<Input, Output> {
  run(input: Input, context: Context): Output | Promise<Output>;
  stream?: undefined;
}

interface Streaming<Input, Output> {
  /** Each item prints as one JSON line, or as exactly its `text`, before the next is asked for. */
  stream(input: Input, context: Context): AsyncIterable<Output>;
  run?: undefined;
}

export type Command<Declared extends InputFields = InputFields, Output = unknown> = Description<Declared, Output> &
  (Answering<InputOf<Declared>, Output> | Streaming<InputOf<Declared>, Output>);

/** Infers the input's type from its fields, and the output's from `run` or `stream`, which must precede `text`. */
export function defineCommand<Declared extends InputFields, Output>(
  command: Command<Declared, Output>,
): Command<Declared, Output> {
  return command;
}
