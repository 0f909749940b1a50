import { Refusal } from "../../base/refusal.ts";
import { requireActiveSeat, type Seat } from "../../desk/seats/seat.ts";
import { alreadyFinished, isFinished, type Task, taskName } from "../../desk/tasks/task.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import { lastSession } from "../../engine/agent-jobs/turn.ts";
import type { Context } from "../../engine/context.ts";
import { isForeign, type Run, readRun } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { planLaunch } from "../live-seats/launch-plan.ts";

/** How to open the conversation of the agent that last worked on a task. It starts and stops nothing. */
export function planTakeover(
  context: Context,
  desk: Store,
  task: Task,
): { run: Run; seat: Seat; plan: ReturnType<typeof planLaunch>; session: string } {
  const name = taskName(task);
  if (isFinished(task)) throw alreadyFinished(task);
  if (!task.run || !task.assignee) {
    throw new Refusal("no-run", `Task ${name} has never been run.`, { hint: `deskmoot run --task ${name}` });
  }

  const run = readRun(desk, task.run.root);
  if (isForeign(desk, run)) {
    throw new Refusal("elsewhere", `Run ${run.id} is on another machine, and so is its agent's session.`, {
      hint: "Take it over there.",
    });
  }

  const seat = requireActiveSeat(desk, task.assignee);
  const resumed = lastSession(desk, run.id, seat.worktree, context.env);
  if (!resumed) {
    throw new Refusal("no-session", `No agent of run ${run.id} has a session to go on with.`, {
      hint: `Start a new one in its seat: deskmoot seat launch ${seat.address} --here`,
    });
  }

  const plan = planLaunch(context, desk, seat, requireAgent(desk, resumed.agent, context.env), resumed);
  return { run, seat, plan, session: resumed.session };
}
