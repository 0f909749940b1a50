import { field } from "../../../commands/call/fields.ts";
import { FLEET_AGENTS } from "../../../engine/agent-jobs/fleet-agents.ts";
import type { Context } from "../../../engine/context.ts";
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
