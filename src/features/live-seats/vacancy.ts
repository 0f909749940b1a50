import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Project } from "../../desk/projects/project.ts";
import { readSeat, type Seat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import { requireIdle } from "../../engine/runs/state.ts";
import { findLiveAgent, seatLockFile, worktreeLockFile } from "../../engine/workspaces/occupancy.ts";
import { isLocked, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { agentInPane, observePane } from "./host.ts";

/** Holds the seat until `start` has an agent there that can be seen, so that a second launch or a run finds it. */
export function inVacantSeat<Started>(
  desk: Store,
  address: string,
  env: NodeJS.ProcessEnv,
  start: () => Promise<Started>,
): Promise<Started> {
  return withLock(seatLockFile(desk, address), async () => {
    await requireVacant(desk, readSeat(desk, address), env);
    return start();
  });
}

/** Refuses while a run, a job or an agent is at work in the seat. */
export async function requireVacant(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<void> {
  const { address, project, worktree } = seat;
  for (const task of listTasks(desk, project).rows) {
    if (task.assignee === address) requireIdle(desk, task);
  }
  if (isLocked(worktreeLockFile(desk, worktree))) {
    throw new Refusal("running", `A job is at work in ${worktree}.`, { hint: "deskmoot job list" });
  }

  const agent = findLiveAgent(desk, address, worktree);
  if (agent) throw occupied(address, agent);

  // In our own pane, the foreground program is this command.
  const bound = await observePane(desk, seat, env);
  if (bound.state === "agent" && ![env.TMUX_PANE, env.HERDR_PANE_ID].includes(bound.pane)) {
    throw occupied(address, `${bound.agent} (pane ${bound.pane})`);
  }
}

export function occupied(address: string, occupant: string): Refusal {
  return new Refusal("live-agent", `${occupant} is at work where ${address} works.`, {
    hint: `End it first. To keep what it knows, have it run: deskmoot handover ${address} --template`,
  });
}

/** Retirement takes the worktree away, so it must leave no agent behind there. */
export async function requireUnoccupied(
  desk: Store,
  { project, seat }: { project: Project; seat: Seat },
  env: NodeJS.ProcessEnv,
): Promise<void> {
  if (await endsWithWorkspace(desk, seat, env)) return;

  // The agents in the primary checkout are other seats', and that folder stays.
  const isShared =
    project.repository !== undefined && realPath(project.repository) === realPath(seat.worktree);
  const agent =
    (isShared ? undefined : findLiveAgent(desk, seat.address, seat.worktree)) ??
    (await agentInPane(desk, seat.address, env));
  if (!agent) return;

  throw new Refusal("live-agent", `${agent} is at work for ${seat.address}, so it cannot be retired.`, {
    hint: "End that agent, then repeat the command.",
  });
}

/** With `close_inactive`, retiring a driver closes its workspace, and with it an agent known to be idle. */
async function endsWithWorkspace(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<boolean> {
  if (seat.role !== "driver" || !readSettings(desk).multiplexer?.close_inactive) return false;

  const seen = await observePane(desk, seat, env);
  return seen.state === "agent" && seen.isIdle === true;
}
