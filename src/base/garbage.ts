const COLLECT_EVERY_BYTES = 8 * 1024 * 1024;

let bytesRead = 0;
let collect: (() => void) | undefined;

/**
 * For whoever reads data of any size in pieces. V8 lets some 64 MB of dropped buffers and long strings pile up
 * before it looks at them, so after every few megabytes it is asked to.
 */
export function collectGarbageAfter(bytes: number): void {
  bytesRead += bytes;
  if (bytesRead < COLLECT_EVERY_BYTES) return;

  bytesRead = 0;
  collect ??= globalThis.gc ?? collector();
  collect();
}

/** The flag reaches only contexts that are made while it is set, so a program that embeds us sees no change. */
function collector(): () => void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--expose-gc");
  const gc = process.getBuiltinModule("node:vm").runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  return gc;
}

let mayTuneHeap = false;

/** For the CLI. The heap of a program that embeds us is not ours to tune. */
export function allowHeapTuning(): void {
  mayTuneHeap = true;
}

/**
 * With memory to spare, V8 grows its space for new objects to 32 MB or more, and lets the rest grow to four
 * times what is in use. Code that is loaded after this has to be compiled, as its bytecode no longer fits.
 */
export function keepHeapSmall(): void {
  if (!mayTuneHeap) return;
  mayTuneHeap = false;

  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--semi-space-growth-factor=1");
  setFlagsFromString("--heap-growing-percent=10");
}
