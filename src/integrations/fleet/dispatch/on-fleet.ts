import { Refusal } from "../../../base/refusal.ts";
import { field } from "../../../commands/call/fields.ts";
import { FLEET_AGENTS } from "../../../engine/agent-jobs/fleet-agents.ts";
import type { Context } from "../../../engine/context.ts";
import { type Run, updateRun } from "../../../engine/records/run.ts";
import type { Store } from "../../../store/store.ts";
import { configuredQueue } from "../queue/open.ts";

export const queueField = field.text("Hand jobs to this PostgreSQL queue's workers; or set DESKMOOT_QUEUE", {
  placeholder: "URL",
});

/** Gives `run` a context whose runners send their jobs to the queue, if there is one. */
export async function onFleet<T>(
  context: Context,
  given: string | undefined,
  run: (context: Context) => Promise<T>,
): Promise<T> {
  const url = given ?? configuredQueue(context.env);
  if (url === undefined) return run(context);

  const { Dispatcher } = await import("./dispatcher.ts");
  const fleet = await Dispatcher.open(url, context);
  try {
    const agents = JSON.stringify(await fleet.agents());
    const env = { ...context.env, DESKMOOT_QUEUE: url, [FLEET_AGENTS]: agents };
    // A spread would read `signal`, and so take over Ctrl-C before anything heeds it.
    const inherited = Object.getOwnPropertyDescriptors(context);
    const added = Object.getOwnPropertyDescriptors({ env, fleet });
    return await run(Object.defineProperties({}, { ...inherited, ...added }) as Context);
  } finally {
    await fleet.close();
  }
}

/** A run that went to a fleet stays there: its jobs may be under way, and must not also run here. */
export function requireItsQueue({ fleet }: Context, { id, queue }: Run): void {
  if (fleet || queue === undefined) return;
  throw new Refusal("needs-queue", `Run ${id} sends its jobs to ${queue}, whose password is on no record.`, {
    hint: `Give the URL again: deskmoot resume ${id} --queue <url>`,
  });
}

/** For a run that is started again. One that had ended has nothing on the fleet, so it may go on here. */
export function requireQueueIfOpen(context: Context, desk: Store, run: Run): void {
  if (!run.end) requireItsQueue(context, run);
  else if (run.queue && !context.fleet) updateRun(desk, run.id, (ended) => ({ ...ended, queue: undefined }));
}

export function withQueueOnRecord(context: Context, desk: Store, run: Run): Run {
  if (run.end || run.board) return run;
  requireItsQueue(context, run);

  const queue = context.fleet?.address;
  return queue === run.queue ? run : updateRun(desk, run.id, (current) => ({ ...current, queue }));
}
