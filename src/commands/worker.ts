import { hostname } from "node:os";
import { Refusal, UsageError } from "../base/refusal.ts";
import { commitDesk } from "../desk/history.ts";
import { findRegistration } from "../desk/registered-agents.ts";
import type { Action } from "../engine/action.ts";
import { availableAgents, requireAgent } from "../engine/agent-jobs/agents.ts";
import type { Context } from "../engine/context.ts";
import { configuredQueue } from "../engine/fleet.ts";
import type { Job } from "../engine/records/job-schema.ts";
import { requireSandbox } from "../engine/runner/drive-run.ts";
import { progressReporter } from "../engine/runner/progress.ts";
import { openBoard, settle } from "../features/board/board.ts";
import { Worker } from "../features/board/worker.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: {
    agent: field.list("Runs the items that name no agent; with --queue, an agent to offer", {
      placeholder: "NAME",
    }),
    type: field.list("Claim only jobs of this type", { placeholder: "T", commas: true }),
    jobs: field.integer("How many jobs to run at once", { min: 1, max: 1000, default: 1 }),
    untilIdle: field.flag("End when no work is left or on its way"),
    by: field.text("Its name on the board or in the fleet", { placeholder: "NAME" }),
    queue: field.text("Take jobs from this PostgreSQL queue; or set DESKMOOT_QUEUE", { placeholder: "URL" }),
    repo: field.list("With --queue, a clone to work in; by default the one around you", {
      placeholder: "[PROJECT=]PATH",
    }),
    lease: field.duration(
      "With --queue, how long the worker may be silent before its jobs go to others; 30s by default",
    ),
    allowFull: field.flag("With --queue, let jobs give an agent full autonomy"),
    agentsOnly: field.flag("With --queue, run no check, command or setup that a job brings"),
  },
  examples: [
    "deskmoot worker --agent codex --type code --jobs 2",
    "deskmoot worker --until-idle",
    "deskmoot worker --queue postgres://deskmoot@db/fleet --repo shop --agent claude",
  ],
  details: "Start as many as you like. If a job fails, the board shows that, and the worker goes on.",

  async run(input, context) {
    const { type, jobs, untilIdle, by } = input;
    const url = input.queue ?? configuredQueue(context.env);
    if (url !== undefined) {
      if (type.length > 0) throw new UsageError("--type is for the board, and this worker has a queue.");
      return (await import("../integrations/fleet/worker/queue-worker.ts")).workForFleet(url, input, context);
    }

    const [agent, ...more] = input.agent;
    if (more.length > 0 || input.repo.length > 0 || input.lease || input.allowFull || input.agentsOnly) {
      throw new UsageError("--repo, --lease, --allow-full, --agents-only and a second --agent need --queue.");
    }

    const desk = await context.desk({ create: true });
    await requireSandbox(context, desk);
    const { env, signal } = context;
    const name = by ?? `worker-${process.pid}@${hostname()}`;
    const own = ownAgent(desk, agent, context);
    const worker = { agent: own, registration: own === undefined ? undefined : findRegistration(desk, own) };

    const tally = { worker: name, done: 0, failed: 0 };
    const progress = progressReporter(context, desk);
    const ended = (job: Job, action: Action): void => {
      if (job.state === "done" || job.state === "failed") tally[job.state] += 1;
      progress.ended(job, action);
    };

    if (!untilIdle) context.note(`${name} takes work from the board until it is interrupted.`);
    const board = openBoard(context, desk);
    await new Worker({ context, desk, env, signal, reporter: { ...progress, ended } }, board, {
      claimant: { name, types: type, worker },
      parallel: jobs,
      untilIdle,
      settle: (runId) => settle(board, runId, { commit: false }),
      onIdle: () => commitDesk(desk, "Record the board's work"),
    }).run();
    return tally;
  },

  text: ({ done, failed }) => `${done} done, ${failed} failed.`,
});

function ownAgent(desk: Store, given: string | undefined, { env, warn }: Context): string | undefined {
  if (given !== undefined) return requireAgent(desk, given, env).name;
  try {
    return availableAgents(desk, env)[0].name;
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "no-agent")) throw error;
    warn(`${error.message} Items that name no agent are left to others.`);
    return undefined;
  }
}
