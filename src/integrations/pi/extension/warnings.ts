import { Refusal } from "../../../base/refusal.ts";
import type { PiSession } from "./session.ts";

export function errorText(error: unknown): string {
  if (error instanceof Refusal) return [error.message, error.hint].filter(Boolean).join(" ");
  return error instanceof Error ? error.message : String(error);
}

/** Shows each warning once, though its cause is met again every second. */
export class Warnings {
  readonly #shown = new Set<string>();

  constructor(private readonly session: PiSession) {}

  show(text: string): void {
    if (!this.#shown.has(text)) this.session.warn(text);
    this.#shown.add(text);
  }

  /** An error in a timer would end Pi. The next look tries again. */
  guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.show(errorText(error));
    }
  }
}
