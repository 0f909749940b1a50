import { hostname } from "node:os";
import { commitDesk } from "../desk/history.ts";
import { findRegistration } from "../desk/registry.ts";
import { Worker } from "../jobs/board/worker.ts";
import type { Job } from "../jobs/job-schema.ts";
import { availableAgents, requireAgent } from "../jobs/roster.ts";
import { Refusal } from "../store/refusal.ts";
import type { Store } from "../store/store.ts";
import { openBoard, settle } from "./board/settle.ts";
import { defineCommand } from "./command.ts";
import type { Context } from "./context.ts";
import { field } from "./fields.ts";
import { progressReporter } from "./runs/progress.ts";

export default defineCommand({
  input: {
    agent: field.text("Runs the items that name no agent; by default the strongest", { placeholder: "NAME" }),
    type: field.list("Claim only jobs of this type", { placeholder: "T", commas: true }),
    jobs: field.integer("How many jobs to run at once", { min: 1, max: 1000, default: 1 }),
    untilIdle: field.flag("End when no work is left or on its way"),
    by: field.text("Its name on the board", { placeholder: "NAME" }),
  },
  examples: ["deskmoot worker --agent codex --type code --jobs 2", "deskmoot worker --until-idle"],
  details: "Start as many as you like. A job that fails is the board's news, and does not fail the worker.",

  async run({ agent, type, jobs, untilIdle, by }, context) {
    const desk = await context.desk({ create: true });
    const { env, signal } = context;
    const name = by ?? `worker-${process.pid}@${hostname()}`;
    const own = ownAgent(desk, agent, context);
    const worker = { agent: own, registration: own === undefined ? undefined : findRegistration(desk, own) };

    const tally = { worker: name, done: 0, failed: 0 };
    const progress = progressReporter(context, desk);
    const ended = (job: Job): void => {
      if (job.state === "done" || job.state === "failed") tally[job.state] += 1;
      progress.ended(job);
    };

    if (!untilIdle) context.note(`${name} takes work from the board until it is interrupted.`);
    const board = openBoard(context, desk);
    await new Worker({ desk, env, signal, reporter: { ...progress, ended } }, board, {
      claimant: { name, types: type, worker },
      parallel: jobs,
      untilIdle,
      settle: (root) => settle(board, root, { commit: false }),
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
