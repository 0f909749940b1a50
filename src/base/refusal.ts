/** An expected "no": it names the cause in `message` and the way forward in `hint`. */
export class Refusal extends Error {
  readonly code: string;
  readonly hint: string | undefined;

  constructor(code: string, message: string, options: { hint?: string; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.name = "Refusal";
    this.code = code;
    this.hint = options.hint;
  }
}

/** The caller asked in the wrong words, so no state of the Desk would make it work. */
export class UsageError extends Refusal {
  constructor(message: string, options: { hint?: string } = {}) {
    super("usage", message, options);
  }
}

/** The `code` of a system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && !(error instanceof Refusal)
    ? (error as NodeJS.ErrnoException).code
    : undefined;
}

export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** For what can be done without: a cache on a full disk, a look at a process that has just gone. */
export function unlessSystemError<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    return undefined;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
