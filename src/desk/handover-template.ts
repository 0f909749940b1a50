import { now, randomHex } from "../store/names.ts";
import { HEADINGS, headerLine, NO_HANDOVER } from "./handover-text.ts";
import type { Seat } from "./seat.ts";

/** A handover to fill in, whose header is right as it stands. */
export function handoverTemplate(seat: Seat, supersedes: string = NO_HANDOVER): string {
  const time = now().replace(/\.\d+Z$/, "Z");
  const id = `H-${time.replace(/[-:]/g, "")}-${randomHex(8)}`;
  const [authority, work, dependencies, resuming] = HEADINGS;

  return `${headerLine({ address: seat.address, time, id, supersedes })}
Runtime: <runtime> | <session> | model <provider/model> | context <NN>%

${authority}
<What the ${seat.role} seat may and may not do, the tools it needs, and what can go wrong.>

${work}
<Each open task by id, with its commit, uncommitted changes and processes that still run.>

${dependencies}
<Who waits for whom and for what, with addresses and message ids.>

${resuming}
<The commands to run first, in order, and what each should show.>
`;
}
