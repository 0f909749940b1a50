import { Refusal } from "../../../base/refusal.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { herdrBinding } from "../../../integrations/herdr/binding.ts";
import { herdrProjection } from "../../../integrations/herdr/projection.ts";
import type { Store } from "../../../store/store.ts";
import { inheritedSocket } from "../tmux/client.ts";
import { EVERY_SESSION, tmuxProjection } from "../tmux/projection.ts";
import { closeStale } from "./apply.ts";
import { surveyDesk } from "./desk.ts";
import type { ProjectionHost } from "./host.ts";
import { withProjectionLock } from "./session.ts";

/** Closes a retired driver's stale workspaces, and gives a warning for each that stays. No host can fail it. */
export async function closeRetired(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<string[]> {
  const warnings: string[] = [];

  async function closeIn(host: ProjectionHost): Promise<void> {
    const { plan } = await surveyDesk(desk, host);
    const own = plan.stale.filter(({ workspace }) => workspace.label === seat.address);
    await closeStale(host, own);
    for (const { because } of own) {
      if (because) warnings.push(`The workspace of ${seat.address} stays open: ${because}.`);
    }
  }

  for (const host of hostsOf(desk, seat, env)) {
    await withProjectionLock(desk, () => closeIn(host)).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      warnings.push(`The workspace of ${seat.address} may still be open. ${error.message}`);
    });
  }
  return warnings;
}

/** Where the seat is bound, and where this command runs. */
function hostsOf(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): ProjectionHost[] {
  const sessions = named(herdrBinding(desk, seat)?.session, env.HERDR_SESSION);
  const sockets = named(seat.runtime?.tmux_server?.socket, inheritedSocket(env));
  return [
    ...sessions.map((session) => herdrProjection(desk, session, env)),
    ...sockets.map((socket) => tmuxProjection(desk, { session: EVERY_SESSION, socket }, env)),
  ];
}

function named(...names: (string | undefined)[]): string[] {
  return [...new Set(names)].flatMap((name) => (name?.trim() ? [name] : []));
}
