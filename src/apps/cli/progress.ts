import { createView } from "../../base/view.ts";
import type { ProgressDisplay, ProgressStep } from "../../engine/context.ts";
import type { LiveArea } from "./live-area.ts";
import type { Channel } from "./output.ts";

/** Everything on stderr: lasting lines and, on a terminal, the steps under way beneath them. */
export class TerminalProgress implements ProgressDisplay {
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
