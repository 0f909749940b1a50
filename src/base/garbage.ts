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
