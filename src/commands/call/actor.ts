import { Refusal } from "../../base/refusal.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import type { Context } from "../../engine/context.ts";
import type { Store } from "../../store/store.ts";

export const ASK_IN_ANSWER = "Say in your answer what you need done.";

/** The address that `--by` or `--from` means. Inside a job it can only be that job's seat. */
export function actingAs(desk: Store, given: string, { env }: Pick<Context, "env">): string {
  const actor = resolveAddress(desk, given);
  const seat = env.ATDD_WORKFLOW_SEAT;
  if (!env.DESKMOOT_JOB || (seat && actor === resolveAddress(desk, seat))) return actor;

  const whose = seat ? `acts only as its seat, ${seat}` : "has no seat";
  throw new Refusal("not-allowed", `Job ${env.DESKMOOT_JOB} ${whose}, so it cannot act as ${actor}.`, {
    hint: ASK_IN_ANSWER,
  });
}
