import { Refusal } from "../../base/refusal.ts";
import { openCallersDesk } from "../../commands/call/open-desk.ts";
import type { Context } from "../../engine/context.ts";
import { readText, STDIN } from "../../engine/given-text.ts";
import { registry } from "../../registry.ts";
import { Interruption } from "./interruption.ts";
import { Channel } from "./output.ts";
import { TerminalProgress } from "./progress.ts";

const STDIN_BYTES = 16 * 1024 * 1024;

/** This process's streams and signals. */
export class Terminal {
  readonly stdout = new Channel("stdout", process.env);
  readonly stderr = new Channel("stderr", process.env);
  readonly reporter = new TerminalProgress(this.stderr);
  readonly interruption = new Interruption((text) => this.reporter.note(text));

  context(root: string | undefined): Context {
    const { reporter, interruption } = this;
    const place = { cwd: currentFolder(), env: process.env, root };

    return {
      ...place,
      desk: (need) => openCallersDesk(place, need),
      registry,
      get signal(): AbortSignal {
        return interruption.signal;
      },
      note: (text) => reporter.note(text),
      warn: (text) => reporter.warn(text),
      progress: reporter,
      stdin: async () => (process.stdin.isTTY ? "" : readText(process.stdin, STDIN, STDIN_BYTES)),
      confirm: (question) => this.#confirm(question),
      selfCommand: [process.execPath, ...process.execArgv, ...process.argv.slice(1, 2)],
    };
  }

  async #confirm(question: string): Promise<boolean> {
    if (!process.stdin.isTTY || !process.stderr.isTTY) return false;

    const { createInterface } = await import("node:readline");
    const lines = createInterface({ input: process.stdin, terminal: false });
    // The terminal's own line editing is enough, and leaves Ctrl-C a signal.
    const stop = (): void => lines.close();
    process.once("SIGINT", stop);
    this.reporter.makeRoom();
    this.stderr.text(`${question} [y/N] `);
    try {
      const { value = "" } = await lines[Symbol.asyncIterator]().next();
      return /^y(es)?$/i.test(value.trim());
    } finally {
      process.off("SIGINT", stop);
      lines.close();
    }
  }
}

/** A shell may well stand in a worktree that a landing has since removed. */
function currentFolder(): string {
  try {
    return process.cwd();
  } catch (cause) {
    throw new Refusal("no-folder", "The current folder has been removed, or cannot be read.", {
      hint: "Go to another with cd, and repeat the command.",
      cause,
    });
  }
}
