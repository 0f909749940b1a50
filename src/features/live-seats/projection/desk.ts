import type { Store } from "../../../store/store.ts";
import { type HostChange, closeStale, openPlanned } from "./apply.ts";
import { type ProjectionFacts, readFacts } from "./facts.ts";
import type { ProjectionHost, WorkspaceHead } from "./host.ts";
import { type ProjectionPlan, planDesk } from "./plan.ts";
import { withProjectionLock } from "./session.ts";

export interface HostSurvey {
  facts: ProjectionFacts;
  plan: ProjectionPlan;
}

/** Reads the Desk and the host, and changes neither. */
export async function surveyDesk(desk: Store, host: ProjectionHost): Promise<HostSurvey> {
  const facts = await readFacts(desk, host.agentPanes);
  const projects = [...facts.projects.values()];
  const labels = new Set([...facts.projects.keys(), ...facts.seats.map(({ address }) => address)]);
  const paths = new Set([...projects.map(({ primary }) => primary), ...facts.seats.map(({ path }) => path)]);

  const matters = ({ label, checkout }: WorkspaceHead): boolean =>
    labels.has(label) || (checkout !== undefined && paths.has(checkout.path));
  return { facts, plan: planDesk(facts, await host.read(matters)) };
}

/** Gives how things stand afterwards. */
export function projectDesk(desk: Store, host: ProjectionHost): Promise<HostSurvey & { changes: HostChange[] }> {
  return withProjectionLock(desk, async () => {
    const before = await surveyDesk(desk, host);
    // Opening comes first, since tmux ends a session with its last window.
    const { changes } = await openPlanned(host, before.plan.workspaces);

    // Meanwhile an agent may have begun to work.
    const after = changes.length === 0 ? before : await surveyDesk(desk, host);
    const closed = await closeStale(host, after.plan.stale);
    return { ...after, changes: [...changes, ...closed] };
  });
}
