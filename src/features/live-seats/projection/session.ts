import { herdrProjection } from "../../../integrations/herdr/projection.ts";
import { withLock } from "../../../store/lock.ts";
import type { Store } from "../../../store/store.ts";
import { tmuxProjection } from "../tmux/projection.ts";
import type { ProjectionHost } from "./host.ts";

export interface HostChoice {
  application: "herdr" | "tmux";
  /** Herdr falls back on `HERDR_SESSION` in `env`. A session is never guessed. */
  session?: string | undefined;
  /** The socket of the tmux server. */
  socket?: string | undefined;
  env: NodeJS.ProcessEnv;
}

/** Nothing if no session was chosen. */
export function openSession(desk: Store, choice: HostChoice): ProjectionHost | undefined {
  const { application, socket, env } = choice;
  const session = choice.session ?? (application === "herdr" ? env.HERDR_SESSION : undefined);
  if (!session?.trim()) return undefined;

  return application === "herdr"
    ? herdrProjection(desk, session, env)
    : tmuxProjection(desk, { session, socket }, env);
}

/** Held from reading a host to changing it, so that two commands never open the same workspace. */
export function withProjectionLock<Result>(desk: Store, work: () => Promise<Result>): Promise<Result> {
  return withLock(desk.local("locks", "projection.lock"), work);
}
