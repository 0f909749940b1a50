import { renameSync, writeFileSync } from "node:fs";
import { outputFile, outputSize, processState, readOutput, type Stream } from "./state.ts";

const MEGABYTE = 1024 * 1024;
const LARGEST_BYTES = 8 * MEGABYTE;
const HEAD_BYTES = MEGABYTE;
const TAIL_BYTES = 4 * MEGABYTE;

/** Cuts the middle out of each oversized output file. Does nothing while the process lives. */
export function trimOutput(folder: string): void {
  const oversized = (["stdout", "stderr"] as const).filter(
    (name) => outputSize(folder, name) > LARGEST_BYTES,
  );
  if (oversized.length === 0 || processState(folder) === "alive") return;
  for (const stream of oversized) trimStream(folder, stream);
}

function trimStream(folder: string, stream: Stream): void {
  const size = outputSize(folder, stream);
  const start = readOutput(folder, stream, 0, HEAD_BYTES);
  const end = readOutput(folder, stream, size - TAIL_BYTES, TAIL_BYTES);

  // Whole lines where there are any, so that a stream of events can still be read.
  const head = start.subarray(0, start.lastIndexOf("\n") + 1 || start.length);
  const tail = end.subarray(end.subarray(0, -1).indexOf("\n") + 1);
  const cut = (size - head.length - tail.length).toLocaleString("en-US");
  const notice = `${start.includes("\n") ? "" : "\n"}[deskmoot cut ${cut} bytes of output here]\n`;

  const file = outputFile(folder, stream);
  const draft = `${file}.${process.pid}.tmp`;
  writeFileSync(draft, Buffer.concat([head, Buffer.from(notice), tail]), { flush: true });
  renameSync(draft, file);
}
