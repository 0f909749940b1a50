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
