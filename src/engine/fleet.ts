import { Refusal } from "../base/refusal.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import type { Job } from "./records/job-schema.ts";
import { type Run, updateRun } from "./records/run.ts";
import type { JobContext } from "./work.ts";

/** A command that sends its jobs to a queue sets this to a JSON list of the agents that the workers offer. */
export const FLEET_AGENTS = "DESKMOOT_FLEET_AGENTS";

/** Undefined unless jobs go to a queue. Then no agent need be installed here. */
export function fleetAgents(env: NodeJS.ProcessEnv): string[] | undefined {
  const offered = env[FLEET_AGENTS];
  return offered === undefined ? undefined : (JSON.parse(offered) as string[]);
}

/** Other machines that do a runner's jobs, for as long as a command has their queue open. */
export interface Fleet {
  /** The queue's URL without its password. */
  address: string;
  /** Takes the place of running a job here, and records how it ended just the same. */
  execute(jobContext: JobContext, run: Run, ready: Job): Promise<Job>;
  sweep(desk: Store): void;
  /** The agents that the workers offer at this moment. */
  agents(): Promise<string[]>;
  close(): Promise<void>;
}

export function configuredQueue(env: NodeJS.ProcessEnv): string | undefined {
  return env.DESKMOOT_QUEUE?.trim() || undefined;
}

/** Gives `run` a context whose runners send their jobs to the queue, if there is one. */
export async function onFleet<T>(
  context: Context,
  given: string | undefined,
  run: (context: Context) => Promise<T>,
): Promise<T> {
  const url = given ?? configuredQueue(context.env);
  if (url === undefined) return run(context);

  const open = await context.registry.find(({ openFleet }) => openFleet)?.openFleet?.();
  if (!open) throw new Error("The registry has no fleet.");
  const fleet = await open(url, context);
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
export function requireItsQueue({ fleet }: { fleet?: Fleet }, { id, queue }: Run): void {
  if (fleet || queue === undefined) return;
  throw new Refusal(
    "needs-queue",
    `Run ${id} sends its jobs to ${queue}, and Deskmoot does not store that queue's password.`,
    {
      hint: `Give the URL again: deskmoot resume ${id} --queue <url>`,
    },
  );
}

/** For a run that is started again. One that had ended has nothing on the fleet, so it may go on here. */
export function requireQueueIfOpen(context: { fleet?: Fleet }, desk: Store, run: Run): void {
  if (!run.end) requireItsQueue(context, run);
  else if (run.queue && !context.fleet) updateRun(desk, run.id, (ended) => ({ ...ended, queue: undefined }));
}

export function withQueueOnRecord(context: { fleet?: Fleet }, desk: Store, run: Run): Run {
  if (run.end || run.board) return run;
  requireItsQueue(context, run);

  const queue = context.fleet?.address;
  return queue === run.queue ? run : updateRun(desk, run.id, (current) => ({ ...current, queue }));
}
