import { now, randomHex } from "../../base/names.ts";
import { HEADINGS, headerLine, NO_HANDOVER, PROMPTS, RUNTIME_FORM } from "./handover-text.ts";
import type { Seat } from "./seat.ts";

/** A handover to fill in, whose header is right as it stands. */
export function handoverTemplate(seat: Seat, supersedes: string = NO_HANDOVER): string {
  const time = now().replace(/\.\d+Z$/, "Z");
  const id = `H-${time.replace(/[-:]/g, "")}-${randomHex(8)}`;
  const header = headerLine({ address: seat.address, time, id, supersedes });
  const sections = HEADINGS.map((heading, index) => `${heading}\n${PROMPTS[index]}\n`);
  return [`${header}\n${RUNTIME_FORM}\n`, ...sections].join("\n");
}
