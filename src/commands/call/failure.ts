import { Refusal, systemCode, UsageError } from "../../base/refusal.ts";
import type { View } from "../../base/view.ts";
import { EXIT } from "./command.ts";

export interface CommandFailure {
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
  return error.hint ? `${cause}\n${view.cyan("hint:")} ${error.hint}` : cause;
}
