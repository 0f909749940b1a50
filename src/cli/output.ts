import { safeJson, safeText } from "../commands/view/safe-text.ts";
import { systemCode } from "../store/refusal.ts";

/** One of the two output streams. All that the program prints goes through here, and is made safe here. */
export class Channel {
  readonly #open: () => NodeJS.WriteStream;
  readonly #env: NodeJS.ProcessEnv;
  #opened: NodeJS.WriteStream | undefined;
  #written: Promise<void> = Promise.resolve();
  #error: Error | undefined;

  // Node.js sets a standard stream up on first use, and most commands never use stderr.
  constructor(open: () => NodeJS.WriteStream, env: NodeJS.ProcessEnv) {
    this.#open = open;
    this.#env = env;
  }

  get stream(): NodeJS.WriteStream {
    this.#opened ??= this.#open().on("error", (error) => {
      this.#error ??= error;
    });
    return this.#opened;
  }

  get isTerminal(): boolean {
    return this.stream.isTTY === true && this.#env.TERM !== "dumb";
  }

  get width(): number {
    return (this.stream.isTTY && this.stream.columns) || Number.POSITIVE_INFINITY;
  }

  /** Nothing more can be written. */
  get closed(): boolean {
    return this.#error !== undefined;
  }

  /** Why output was lost. A reader that has gone, as `head` does, is no fault. */
  get fault(): Error | undefined {
    return systemCode(this.#error) === "EPIPE" ? undefined : this.#error;
  }

  safe(text: string): string {
    return safeText(text, { colour: this.isTerminal && !this.#env.NO_COLOR });
  }

  text(text: string): void {
    this.#write(this.safe(text));
  }

  line(text: string): void {
    if (text !== "") this.text(text.endsWith("\n") ? text : `${text}\n`);
  }

  json(value: unknown, options: { oneLine?: boolean } = {}): void {
    this.#write(`${safeJson(value, this.isTerminal && !options.oneLine ? 2 : 0)}\n`);
  }

  /** Resolves once the system has taken all that was written. */
  drained(): Promise<void> {
    return this.#written;
  }

  #write(text: string): void {
    if (this.closed) return;
    this.#written = new Promise((resolve) => {
      this.stream.write(text, (error) => {
        this.#error ??= error ?? undefined;
        resolve();
      });
    });
  }
}
