import { Refusal, UsageError } from "../../base/refusal.ts";
import { admit } from "../../commands/call/admit.ts";
import { inputFrom, requireKnown } from "../../commands/call/input.ts";
import runCommand from "../../commands/workflow/run.ts";
import { agentNames } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { outlineOf } from "../../features/workflows/definition/outline.ts";
import { checkDefinition, readDefinition } from "../../features/workflows/definition/read.ts";
import type { Definition } from "../../features/workflows/definition/schema.ts";
import { runWorkflow } from "../../features/workflows/start.ts";
import type { Board, Desk, Mail, Task, Tasks, Workflow, Workflows } from "./api.ts";
import type { Caller } from "./caller.ts";

export function deskHandle(caller: Caller): Desk {
  return {
    // Only a backlog gives a list, and that takes no goal.
    run: (goal, options) =>
      caller.call("run", import("../../commands/run.ts"), { ...options, goal }) as ReturnType<Desk["run"]>,

    plan: (goal, options) => caller.call("plan", import("../../commands/plan.ts"), { ...options, goal }),
    orchestrate: (agent, goal, options) =>
      caller.call("orchestrate", import("../../commands/orchestrate.ts"), { ...options, agent, goal }),
    review: (agent, options) =>
      caller.call("agent review", import("../../commands/agent/review.ts"), { ...options, agent }),

    async resume(run, verb, instructions) {
      const missing = new UsageError("Name the run to resume.");
      if (run === undefined) throw missing;

      const report = await caller.call("resume", import("../../commands/resume.ts"), {
        run,
        verb,
        instructions,
      });
      if (Array.isArray(report)) throw missing;
      return report;
    },

    async pipe(agents, prompt, { input, ...options } = {}) {
      const { answer } = await caller.call(
        "pipe",
        import("../../commands/pipe.ts"),
        { ...options, agents, prompt },
        input,
      );
      return answer ?? "";
    },

    async job(id) {
      const page = await caller.call("job show", import("../../commands/job/show.ts"), { id });
      if (page.schema === "deskmoot/job/v1") return page;
      throw new Refusal("not-found", `${id} is a run, not a job.`, { hint: `deskmoot job show ${id}` });
    },

    async *transcript(id, options = {}) {
      requireKnown(options, ["follow"]);
      const excerpts = caller.stream("job logs", import("../../commands/job/logs.ts"), { ...options, id });
      for await (const { job, step, events = [] } of excerpts) {
        for (const event of events) yield { ...event, job, step };
      }
    },

    stats: (options) => caller.call("stats", import("../../commands/stats.ts"), { ...options }),
    workflows: workflowsHandle(caller),
    board: boardHandle(caller),
    tasks: tasksHandle(caller),
    mail: mailHandle(caller),
  };
}

function boardHandle(caller: Caller): Board {
  return {
    add: (title, item) => caller.call("board add", import("../../commands/board/add.ts"), { ...item, title }),
    list: (filter) => caller.call("board list", import("../../commands/board/list.ts"), { ...filter }),
    claim: (options) =>
      caller
        .call("board claim", import("../../commands/board/claim.ts"), { ...options })
        .catch((error: unknown) => {
          if (error instanceof Refusal && error.code === "none-ready") return undefined;
          throw error;
        }),
    complete: (id, options) =>
      caller.call("board complete", import("../../commands/board/complete.ts"), { ...options, id }),
    fail: (id, options) =>
      caller.call("board fail", import("../../commands/board/fail.ts"), { ...options, id }),
    cancel: (id) => caller.call("board cancel", import("../../commands/board/cancel.ts"), { id }),
    retry: (id, instructions) =>
      caller.call("board retry", import("../../commands/board/retry.ts"), { id, instructions }),
    drain: (options) =>
      caller.call("worker", import("../../commands/worker.ts"), { ...options, untilIdle: true }),
  };
}

function tasksHandle(caller: Caller): Tasks {
  return {
    add: (task, brief) =>
      caller.call("task add", import("../../commands/task/add.ts"), { ...brief, task }) as Promise<Task>,
    amend: (task, brief) =>
      caller.call("task amend", import("../../commands/task/amend.ts"), { ...brief, task }),
    run: (task, goal, options) =>
      caller.call("run", import("../../commands/run.ts"), { ...options, task, goal }) as ReturnType<
        Tasks["run"]
      >,
    list: (filter) => caller.call("task list", import("../../commands/task/list.ts"), { ...filter }),
    open: (task) => caller.call("task open", import("../../commands/task/open.ts"), { task }),
    assign: (task, options) =>
      caller.call("task assign", import("../../commands/task/assign.ts"), { ...options, task }),
    start: (task, options) =>
      caller.call("task start", import("../../commands/task/start.ts"), { ...options, task }),
    prove: (task, proof) =>
      caller.call("task prove", import("../../commands/task/prove.ts"), { ...proof, task }),
    review: (task, options) =>
      caller.call("task review", import("../../commands/task/review.ts"), { ...options, task }),
    return: (task, options) =>
      caller.call("task return", import("../../commands/task/return.ts"), { ...options, task }),
    done: (task, options) =>
      caller.call("task done", import("../../commands/task/done.ts"), { ...options, task }),
    pick: (task, candidate) =>
      caller.call("task pick", import("../../commands/task/pick.ts"), { task, candidate: String(candidate) }),
    land: (task, options) =>
      caller.call("task land", import("../../commands/task/land.ts"), { ...options, task }),
    revert: (task, options) =>
      caller.call("task revert", import("../../commands/task/revert.ts"), { ...options, task }),
  };
}

function mailHandle(caller: Caller): Mail {
  return {
    start: (thread) => caller.call("thread start", import("../../commands/thread/start.ts"), { ...thread }),
    open: (thread) => caller.call("thread open", import("../../commands/thread/open.ts"), { thread }),
    post: (thread, message) => caller.call("post", import("../../commands/post.ts"), { ...message, thread }),
    receipt: (thread, message, reply) =>
      caller.call("receipt", import("../../commands/receipt.ts"), { ...reply, thread, message }),
    result: (thread, message, reply) =>
      caller.call("result", import("../../commands/result.ts"), { ...reply, thread, message }),
    inbox: (address, options) =>
      caller.call("inbox", import("../../commands/inbox.ts"), { ...options, address }),
  };
}

function workflowsHandle(caller: Caller): Workflows {
  // The command's other fields hold for a workflow that is a value too.
  const { workflow: _file, input: _assignments, queue: _queue, ...optionFields } = runCommand.input;

  return {
    run: (workflow, { inputs = {}, ...given } = {}) =>
      caller.within(async (context) => {
        const options = inputFrom(optionFields, given, context.env);
        await admit("workflow run", runCommand, options, context);
        const definition = await definitionOf(workflow, inputs, context);
        return runWorkflow(context, await context.desk({ create: true }), definition, { ...options, inputs });
      }),
    check: (workflow, options = {}) =>
      caller.within(async (context) => {
        requireKnown(options, ["inputs"]);
        return outlineOf(await definitionOf(workflow, options.inputs, context));
      }),
    status: (label) => caller.call("workflow status", import("../../commands/workflow/status.ts"), { label }),
    reset: (label, options) =>
      caller.call("workflow reset", import("../../commands/workflow/reset.ts"), { ...options, label }),
  };
}

async function definitionOf(
  workflow: Workflow | string,
  inputs: Record<string, string> | undefined,
  context: Context,
): Promise<Definition> {
  for (const [name, value] of Object.entries(inputs ?? {})) {
    if (typeof value !== "string") throw new UsageError(`The input ${name} must be a string.`);
  }

  const desk = await context.desk({ orEmpty: true });
  const agents = agentNames(desk, context.env);
  const options = { cwd: context.cwd, desk, agents, inputs };
  return typeof workflow === "string"
    ? readDefinition(workflow, options)
    : checkDefinition(workflow, options);
}
