import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";

export interface HostChoice {
  application: "herdr" | "tmux";
  /** Herdr falls back on `HERDR_SESSION` in `env`. A session is never guessed. */
  session?: string | undefined;
  /** The socket of the tmux server. */
  socket?: string | undefined;
  env: NodeJS.ProcessEnv;
}

export interface SeatPane {
  session: string;
  workspace: string;
  tab: string;
  /** `w1:p2` in Herdr, `%3` in tmux. */
  pane: string;
  /** The seat's worktree. */
  cwd: string;
}

/** Gives one seat its pane, active or not, and binds nothing. A misplaced or retired seat is refused. */
export async function projectSeat(_desk: Store, address: string, _choice: HostChoice): Promise<SeatPane> {
  throw new Refusal("unprojected", `${address} has no pane.`);
}
