import { fstatSync, writeSync } from "node:fs";
import { systemCode } from "../../base/refusal.ts";
import { safeJson, safeText } from "../../base/safe-text.ts";
import { mask } from "../../base/secrets/mask.ts";

const DESCRIPTORS = { stdout: 1, stderr: 2 };
const SHORT_ANSWER_BYTES = 16 * 1024;

/** One of the two output streams. All that the program prints goes through here, and is made safe here. */
export class Channel {
  readonly #name: keyof typeof DESCRIPTORS;
  readonly #isDevice: boolean;
  readonly #env: NodeJS.ProcessEnv;
  #opened: NodeJS.WriteStream | undefined;
  #written: Promise<void> = Promise.resolve();
  #error: Error | undefined;
  #isUntouched = true;

  constructor(name: keyof typeof DESCRIPTORS, env: NodeJS.ProcessEnv) {
    this.#name = name;
    this.#isDevice = fstatSync(DESCRIPTORS[name]).isCharacterDevice();
    this.#env = env;
  }

  /** Node.js takes milliseconds to set this up, so a short answer to a pipe or a file does without it. */
  get stream(): NodeJS.WriteStream {
    this.#opened ??= process[this.#name].on("error", (error) => {
      this.#error ??= error;
    });
    return this.#opened;
  }

  get isTerminal(): boolean {
    return this.#isDevice && this.stream.isTTY === true && this.#env.TERM !== "dumb";
  }

  get width(): number {
    return (this.#isDevice && this.stream.columns) || Number.POSITIVE_INFINITY;
  }

  /** Nothing more can be written. */
  get closed(): boolean {
    return this.#error !== undefined;
  }

  /** Why output was lost. A reader that has gone, as `head` does, is no fault. */
  get fault(): Error | undefined {
    return systemCode(this.#error) === "EPIPE" ? undefined : this.#error;
  }

  get showsColour(): boolean {
    return this.isTerminal && !this.#env.NO_COLOR;
  }

  safe(text: string): string {
    return mask(safeText(text, { colour: this.showsColour }));
  }

  text(text: string): void {
    this.#write(this.safe(text));
  }

  line(text: string): void {
    if (text !== "") this.text(text.endsWith("\n") ? text : `${text}\n`);
  }

  json(value: unknown, options: { oneLine?: boolean } = {}): void {
    this.#write(`${mask(safeJson(value, this.isTerminal && !options.oneLine ? 2 : 0))}\n`);
  }

  /** Resolves once the system has taken all that was written. */
  drained(): Promise<void> {
    return this.#written;
  }

  #write(text: string): void {
    if (this.closed) return;

    const bytes = Buffer.from(text);
    const rest = bytes.subarray(this.#writeAtOnce(bytes));
    if (rest.length === 0) return;

    this.#written = new Promise((resolve) => {
      this.stream.write(rest, (error) => {
        this.#error ??= error ?? undefined;
        resolve();
      });
    });
  }

  /** Gives the number of bytes taken. Only a short first write goes this way, as more could block. */
  #writeAtOnce(bytes: Buffer): number {
    const isShortAnswer = this.#isUntouched && bytes.length <= SHORT_ANSWER_BYTES;
    this.#isUntouched = false;
    if (!isShortAnswer || this.#isDevice) return 0;

    try {
      return writeSync(DESCRIPTORS[this.#name], bytes);
    } catch {
      // The stream will wait for a full pipe, and meets any other fault again.
      return 0;
    }
  }
}
