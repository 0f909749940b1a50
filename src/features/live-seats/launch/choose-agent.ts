import { isInteractive } from "../../../agents/interactive.ts";
import { findRegistration } from "../../../desk/registered-agents.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { isLive, listTasks } from "../../../desk/tasks/task.ts";
import { type AvailableAgent, availableAgents, requireAgent } from "../../../engine/agent-jobs/agents.ts";
import { type AgentChoice, choiceForSeat } from "../../../integrations/jev/agent-choice.ts";
import type { Store } from "../../../store/store.ts";

/** The one named, else the one that last sat in the seat, else its own, else the weakest that will do. */
export async function chooseAgent(
  desk: Store,
  seat: Seat,
  name: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<{ agent: AvailableAgent; choice?: AgentChoice }> {
  const wanted = { action: "implement", project: seat.project };
  if (name !== undefined) return { agent: requireAgent(desk, name, env, wanted) };

  // What Jev chose was for the tasks of that day.
  const last = seat.runtime?.chosen_by === "jev" ? undefined : seat.runtime?.model;
  if (last && findRegistration(desk, last)) return { agent: requireAgent(desk, last, env, wanted) };

  const available = availableAgents(desk, env);
  const able = available.filter(({ adapter }) => isInteractive(adapter.runtime));
  const named = (id: string | undefined) => able.find((agent) => agent.name === id);
  const own = named(last) ?? named(seat.agent);
  if (own) return { agent: own };

  const ids = able.map((agent) => agent.name);
  const choice = await choiceForSeat(desk, ids, seat, () => openTasksOf(desk, seat), env);
  return { agent: named(choice.agent) ?? available[0], choice };
}

function openTasksOf(desk: Store, { project, address }: Seat): string[] {
  return listTasks(desk, project)
    .rows.filter(isLive)
    .filter(({ assignee, coordinator }) => assignee === address || coordinator === address)
    .map(({ id }) => id);
}
