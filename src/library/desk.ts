import { Refusal, UsageError } from "../store/refusal.ts";
import type { Board, Desk, Mail, Task, Tasks } from "./api.ts";
import type { Caller } from "./caller.ts";
import { workflowsHandle } from "./workflows.ts";

export function deskHandle(caller: Caller): Desk {
  return {
    // Only a backlog gives a list, and that takes no goal.
    run: (goal, options) =>
      caller.call(import("../commands/run.ts"), { ...options, goal }) as ReturnType<Desk["run"]>,

    orchestrate: (agent, goal, options) =>
      caller.call(import("../commands/orchestrate.ts"), { ...options, agent, goal }),
    review: (agent, options) => caller.call(import("../commands/agent/review.ts"), { ...options, agent }),

    async resume(run, verb, instructions) {
      const missing = new UsageError("Name the run to resume.");
      if (run === undefined) throw missing;

      const report = await caller.call(import("../commands/resume.ts"), { run, verb, instructions });
      if (Array.isArray(report)) throw missing;
      return report;
    },

    async pipe(agents, prompt, { input, ...options } = {}) {
      const { answer } = await caller.call(
        import("../commands/pipe.ts"),
        { ...options, agents, prompt },
        input,
      );
      return answer ?? "";
    },

    async job(id) {
      const page = await caller.call(import("../commands/job/show.ts"), { id });
      if (page.schema === "deskmoot/job/v1") return page;
      throw new Refusal("not-found", `${id} is a run, not a job.`, { hint: `deskmoot job show ${id}` });
    },

    workflows: workflowsHandle(caller),
    board: boardHandle(caller),
    tasks: tasksHandle(caller),
    mail: mailHandle(caller),
  };
}

function boardHandle(caller: Caller): Board {
  return {
    add: (title, item) => caller.call(import("../commands/board/add.ts"), { ...item, title }),
    list: (filter) => caller.call(import("../commands/board/list.ts"), { ...filter }),
    claim: (options) =>
      caller.call(import("../commands/board/claim.ts"), { ...options }).catch((error: unknown) => {
        if (error instanceof Refusal && error.code === "none-ready") return undefined;
        throw error;
      }),
    complete: (id, options) => caller.call(import("../commands/board/complete.ts"), { ...options, id }),
    fail: (id, options) => caller.call(import("../commands/board/fail.ts"), { ...options, id }),
    cancel: (id) => caller.call(import("../commands/board/cancel.ts"), { id }),
    retry: (id, instructions) => caller.call(import("../commands/board/retry.ts"), { id, instructions }),
    drain: (options) => caller.call(import("../commands/worker.ts"), { ...options, untilIdle: true }),
  };
}

function tasksHandle(caller: Caller): Tasks {
  return {
    add: (task, brief) => caller.call(import("../commands/task/add.ts"), { ...brief, task }) as Promise<Task>,
    list: (filter) => caller.call(import("../commands/task/list.ts"), { ...filter }),
    open: (task) => caller.call(import("../commands/task/open.ts"), { task }),
    assign: (task, options) => caller.call(import("../commands/task/assign.ts"), { ...options, task }),
    start: (task, options) => caller.call(import("../commands/task/start.ts"), { ...options, task }),
    prove: (task, proof) => caller.call(import("../commands/task/prove.ts"), { ...proof, task }),
    review: (task, options) => caller.call(import("../commands/task/review.ts"), { ...options, task }),
    return: (task, options) => caller.call(import("../commands/task/return.ts"), { ...options, task }),
    done: (task, options) => caller.call(import("../commands/task/done.ts"), { ...options, task }),
    land: (task, options) => caller.call(import("../commands/task/land.ts"), { ...options, task }),
  };
}

function mailHandle(caller: Caller): Mail {
  return {
    start: (thread) => caller.call(import("../commands/thread/start.ts"), { ...thread }),
    open: (thread) => caller.call(import("../commands/thread/open.ts"), { thread }),
    post: (thread, message) => caller.call(import("../commands/post.ts"), { ...message, thread }),
    receipt: (thread, message, reply) =>
      caller.call(import("../commands/receipt.ts"), { ...reply, thread, message }),
    result: (thread, message, reply) =>
      caller.call(import("../commands/result.ts"), { ...reply, thread, message }),
    inbox: (address, options) => caller.call(import("../commands/inbox.ts"), { ...options, address }),
  };
}
