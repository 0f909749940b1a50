import { Refusal, systemCode, UsageError } from "../../base/refusal.ts";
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

export type Command<Declared extends InputFields = InputFields, Output = unknown> = Description<
  Declared,
  Output
> &
  (Answering<InputOf<Declared>, Output> | Streaming<InputOf<Declared>, Output>);

/** Infers the input's type from its fields, and the output's from `run` or `stream`, which must precede `text`. */
export function defineCommand<Declared extends InputFields, Output>(
  command: Command<Declared, Output>,
): Command<Declared, Output> {
  return command;
}

interface CommandFailure {
  status: number;
  error: { code: string; message: string; hint: string | null };
}

const SYSTEM_HINTS: Record<string, string> = {
  EACCES: "Check the permissions of that path.",
  EPERM: "Check the permissions of that path.",
  EMFILE: "Raise the limit on open files with ulimit -n.",
  EROFS: "That file system is read-only, so only commands that read will work on it.",
  ENOSPC: "Free some disk space and repeat the command.",
};

/** `help` is the command line that explains the command that failed. */
export function describeFailure(thrown: unknown, help: string, env: NodeJS.ProcessEnv): CommandFailure {
  if (thrown instanceof UsageError)
    return failure(EXIT.usage, thrown.code, withoutQueueUrls(thrown.message), thrown.hint ?? help);
  if (thrown instanceof Refusal) {
    const status = thrown.code === "paused" ? EXIT.paused : EXIT.failed;
    return failure(status, thrown.code, thrown.message, thrown.hint);
  }

  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  if (error.name === "AbortError") return failure(EXIT.interrupted, "interrupted", "Interrupted.");

  const message = (env.DESKMOOT_DEBUG && error.stack) || error.message;
  if ("syscall" in error) {
    const hint = SYSTEM_HINTS[systemCode(error) ?? ""] ?? "Put that right, and repeat the command.";
    return failure(EXIT.failed, "system", message, hint);
  }

  const hint = "This is a fault in Deskmoot. DESKMOOT_DEBUG=1 shows where it arose; please report that.";
  return failure(EXIT.failed, "internal", message, hint);
}

/** A usage error quotes the words that were typed, and a queue's URL holds a password. */
function withoutQueueUrls(message: string): string {
  return message.replaceAll(/(postgres(?:ql)?:\/\/)[^\s"]+/gi, "$1…");
}

function failure(status: number, code: string, message: string, hint?: string): CommandFailure {
  return { status, error: { code, message, hint: hint ?? null } };
}

export function failureText({ error }: CommandFailure, view: View): string {
  const cause = `${view.red("error:")} ${error.message}`;
  return error.hint ? `${cause}\n${view.cyan("hint:")} ${view.hint(error.hint)}` : cause;
}
