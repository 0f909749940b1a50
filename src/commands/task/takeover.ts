import { Refusal } from "../../base/refusal.ts";
import { requirePolicyMaker } from "../../desk/seats/roles.ts";
import { requireActiveSeat } from "../../desk/seats/seat.ts";
import { alreadyFinished, isFinished, readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import { lastSession } from "../../engine/agent-jobs/last-session.ts";
import { isForeign } from "../../engine/records/ownership.ts";
import { readRun } from "../../engine/records/run.ts";
import { stopRun } from "../../engine/stop.ts";
import { describeLaunch, requireTerminal, startAgent } from "../../features/live-seats/launch.ts";
import { choosePlace } from "../../features/live-seats/launch-pane.ts";
import { planLaunch } from "../../features/live-seats/launch-plan.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand, EXIT } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/filled.ts";
import { namesPane, placeFields } from "../launch-fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    stop: field.flag("Stop the run first, if it is under way; its work is kept"),
    ...placeFields,
  },
  details:
    "Opens the conversation of the agent that last worked on the task, in the task's worktree: in this " +
    "terminal or, with --session, in the seat's pane. `run --task` hands the task back.",
  examples: ["deskmoot task takeover shop retry-bug", "deskmoot task takeover shop retry-bug --stop"],

  async run({ task: name, stop, dryRun, ...choice }, context) {
    requireFilled(choice);
    const desk = await context.desk();
    requirePolicyMaker(desk, context.env);

    const task = readTask(desk, name.project, name.id);
    const { run, seat } = latestRun(desk, task);
    const resumed = lastSession(desk, run.id, seat.worktree, context.env);
    if (!resumed) {
      throw new Refusal("no-session", `No agent of run ${run.id} has a session to go on with.`, {
        hint: `Start a new one in its seat: deskmoot seat launch ${seat.address} --here`,
      });
    }

    const plan = planLaunch(context, desk, seat, requireAgent(desk, resumed.agent, context.env), resumed);
    const about = { root: run.id, session: resumed.session, next: `deskmoot run --task ${taskName(task)}` };
    if (dryRun) return { ...describeLaunch(plan), ...about };

    const isOpen = run.end === undefined;
    if (isOpen && !stop) {
      throw new Refusal("running", `Run ${run.id} of ${taskName(task)} has not ended.`, {
        hint: `deskmoot task takeover ${task.project} ${task.id} --stop`,
      });
    }

    const place = namesPane(choice) ? await choosePlace(context, desk, seat, choice) : undefined;
    if (!place) requireTerminal();
    if (isOpen) await stopRun(context, desk, run.id, "A person took its task over.");
    return { ...(await startAgent(context, desk, plan, place)), ...about };
  },

  text({ seat, agent, command, application, pane, exit_status, next }, view, { dryRun }) {
    if (dryRun) return command;
    if (exit_status !== undefined) return `To have the work checked and reviewed: ${view.cyan(next)}`;
    return `${seat}  ${agent}  ${application} ${pane}\nTo hand back, end the agent and run: ${view.cyan(next)}`;
  },
  exitStatus: ({ exit_status = 0 }) => (exit_status === 0 ? EXIT.done : EXIT.failed),
});

function latestRun(desk: Store, task: Task) {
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
  return { run, seat: requireActiveSeat(desk, task.assignee) };
}
