import { once } from "node:events";
import { join, resolve } from "node:path";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { admit } from "../../commands/call/admit.ts";
import { type Command, describeFailure } from "../../commands/call/command.ts";
import type { InputFields } from "../../commands/call/fields.ts";
import { inputFrom, requireKnown, type Values } from "../../commands/call/input.ts";
import { openCallersDesk } from "../../commands/call/open-desk.ts";
import type { Context, ProgressDisplay } from "../../engine/context.ts";
import { registry } from "../../registry.ts";
import type { DeskOptions, ProgressEvent } from "./api.ts";

type Loading<Declared extends InputFields, Output> = Promise<{ default: Command<Declared, Output> }>;
type Tell = (event: ProgressEvent) => void;

/** Runs commands for a program: values in, output back, and no terminal. */
export class Caller {
  private readonly cwd: string;

  constructor(private readonly options: DeskOptions) {
    // A misspelt or empty root would quietly mean another Desk.
    if (typeof options !== "object") throw new UsageError("Name the Desk with openDesk({ root }).");
    requireKnown(options, ["root", "cwd", "env", "signal", "onProgress"]);
    if (options.root === "") throw new UsageError("root is empty.", { hint: "Name the Desk's folder." });

    this.cwd = resolve(options.cwd ?? "");
  }

  /** The command's output. Of a stream it is the last item. */
  call<Declared extends InputFields, Output>(
    name: string,
    loading: Loading<Declared, Output>,
    values: NoInfer<Values<Declared>>,
    stdin = "",
  ): Promise<Output> {
    return this.within(async (context) => {
      const { default: declared } = await loading;
      const input = inputFrom(declared.input, values, context.env);
      const command = await admit(name, declared, input, context);
      if (command.run) return command.run(input, { ...context, stdin: async () => stdin });

      let last: Output | undefined;
      for await (const item of command.stream(input, context)) last = item;
      return last as Output;
    });
  }

  /** A stream's items as they come. Aborting the signal ends the wait for the next, as well as the stream. */
  async *stream<Declared extends InputFields, Output>(
    name: string,
    loading: Loading<Declared, Output>,
    values: NoInfer<Values<Declared>>,
  ): AsyncIterable<Output> {
    const lifetime = new AbortController();
    const items = await this.within(async (context) => {
      const { default: declared } = await loading;
      const input = inputFrom(declared.input, values, context.env);
      const command = await admit(name, declared, input, context);
      if (command.run) throw new Error(`${name} is not a stream.`);
      return command.stream(input, { ...context, signal: lifetime.signal })[Symbol.asyncIterator]();
    });

    try {
      for (;;) {
        const next = await this.within(({ signal }) => Promise.race([items.next(), interruption(signal)]));
        if (next.done) return;
        yield next.value;
      }
    } finally {
      lifetime.abort();
      // Not awaited, since a stream that heeds no signal ends only once it has news.
      items.return?.().catch(() => {});
    }
  }

  async within<Output>(work: (context: Context) => Promise<Output>): Promise<Output> {
    const { root, env = process.env, signal } = this.options;
    if (signal?.aborted) throw new Refusal("interrupted", "Interrupted.", { cause: signal.reason });

    // The call's own signal, so that what listens to it is let go when the call ends.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal?.addEventListener("abort", abort);

    const place = { cwd: this.cwd, env, root };
    try {
      return await work({
        ...place,
        desk: (need) => openCallersDesk(place, need),
        registry,
        signal: own.signal,
        note: (text) => this.tell({ kind: "note", text }),
        warn: (text) => this.tell({ kind: "warning", text }),
        progress: progressEvents(this.tell),
        stdin: async () => "",
        selfCommand: [process.execPath, join(import.meta.dirname, "deskmoot.js")],
      });
    } catch (error) {
      throw asRefusal(error);
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Outside the engine's own steps, so that a listener which throws fails no job. */
  private readonly tell: Tell = (event) => queueMicrotask(() => this.options.onProgress?.(event));
}

async function interruption(signal: AbortSignal): Promise<never> {
  await once(signal, "abort");
  throw new Refusal("interrupted", "Interrupted.");
}

function progressEvents(tell: Tell): ProgressDisplay {
  const labels = new Map<string, string>();
  return {
    update(job, { label }) {
      if (labels.get(job) !== label) tell({ kind: "started", text: label, job });
      labels.set(job, label);
    },
    finish(job, { ok, text }) {
      labels.delete(job);
      tell({ kind: ok ? "done" : "failed", text, job });
    },
  };
}

/** Anything else is a fault in Deskmoot, and keeps its stack. */
function asRefusal(error: unknown): unknown {
  if (error instanceof Refusal) return error;

  const { code, message, hint } = describeFailure(error, "", {}).error;
  return code === "internal" ? error : new Refusal(code, message, { hint: hint ?? undefined, cause: error });
}
