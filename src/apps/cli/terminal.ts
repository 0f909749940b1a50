import { Refusal } from "../../base/refusal.ts";
import { createView } from "../../base/view.ts";
import { openCallersDesk } from "../../commands/call/open-desk.ts";
import type { Context, ProgressDisplay, ProgressStep } from "../../engine/context.ts";
import { readText, STDIN } from "../../engine/given-text.ts";
import { registry } from "../../registry.ts";
import type { LiveArea } from "./live-area.ts";
import { Channel } from "./output.ts";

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

/** Everything on stderr: lasting lines and, on a terminal, the steps under way beneath them. */
class TerminalProgress implements ProgressDisplay {
  readonly #view = createView();
  readonly #steps = new Map<string, ProgressStep>();
  #loading: Promise<void> | undefined;
  #area: LiveArea | undefined;

  constructor(private readonly stderr: Channel) {}

  note(text: string): void {
    this.makeRoom();
    this.stderr.line(text);
  }

  warn(text: string): void {
    this.note(`${this.#view.yellow("warning:")} ${text}`);
  }

  update(key: string, step: ProgressStep): void {
    const isNew = this.#steps.get(key)?.label !== step.label;
    this.#steps.set(key, step);

    if (this.stderr.isTerminal) this.#loading ??= this.#showLiveArea();
    else if (isNew) this.note(`… ${"  ".repeat(step.under?.length ?? 0)}${this.#view.oneLine(step.label)}`);
  }

  finish(key: string, outcome: { ok: boolean; text: string }): void {
    this.#steps.delete(key);
    this.note(`${outcome.ok ? this.#view.green("✓") : this.#view.red("✗")} ${outcome.text}`);
  }

  /** Takes the live area off the screen until its next frame, so that other output can go above it. */
  makeRoom(): void {
    this.#area?.clear();
  }

  async close(): Promise<void> {
    await this.#loading;
    this.#area?.close();
  }

  async #showLiveArea(): Promise<void> {
    const { openLiveArea } = await import("./live-area.ts");
    this.#area = openLiveArea(this.stderr, this.#steps);
  }
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Signals keep their usual effect until a command asks for `signal`. After that they only abort it. */
export class Interruption {
  #controller: AbortController | undefined;

  constructor(private readonly note: (text: string) => void) {}

  get happened(): boolean {
    return this.#controller?.signal.aborted ?? false;
  }

  get signal(): AbortSignal {
    this.#controller ??= this.#listen();
    return this.#controller.signal;
  }

  #listen(): AbortController {
    const controller = new AbortController();
    for (const name of SIGNALS) {
      process.on(name, () => {
        if (controller.signal.aborted) this.note("Still stopping, so that nothing is left running.");
        controller.abort();
      });
    }
    return controller;
  }
}
