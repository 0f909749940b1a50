import { resolve } from "node:path";
import { UsageError } from "../../../base/refusal.ts";
import { namesPane, type PaneChoice } from "../../../commands/launch-fields.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { readSettings } from "../../../desk/settings.ts";
import type { Context } from "../../../engine/context.ts";
import { herdrBinding } from "../../../integrations/herdr/binding.ts";
import type { Store } from "../../../store/store.ts";
import { observePane } from "../host.ts";
import { inheritedSocket, tmuxAt } from "../tmux/client.ts";

export interface PanePlace {
  application: "tmux" | "herdr";
  session: string;
  socket?: string;
}

/**
 * The session that is to hold the seat's pane: as the flags say, else the one that it is in, else the one
 * that this command runs in. Nothing if there is none and no flag asks for one.
 */
export async function choosePlace(
  { cwd, env }: Context,
  desk: Store,
  seat: Seat,
  choice: PaneChoice,
): Promise<PanePlace | undefined> {
  const socket = choice.socket && resolve(cwd, choice.socket);
  const asked = choice.application?.toLowerCase() ?? (socket && "tmux");
  const known = [await boundPlace(desk, seat, env), await ownPlace(env)].find(
    (place) => place && (!asked || place.application === asked) && (!socket || place.socket === socket),
  );
  if (!namesPane(choice)) return known;

  const application = asked ?? known?.application ?? readSettings(desk).application ?? "herdr";
  if (application !== "tmux" && application !== "herdr") {
    throw new UsageError(`Deskmoot opens panes in tmux and herdr, not in ${application}.`);
  }
  if (socket && application !== "tmux") throw new UsageError("--socket is for tmux, not herdr.");

  const session = choice.session ?? known?.session;
  if (!session) throw new UsageError("Missing --session.", { hint: `Name the ${application} session.` });
  return { application, session, socket: socket ?? known?.socket };
}

async function boundPlace(desk: Store, seat: Seat, env: NodeJS.ProcessEnv): Promise<PanePlace | undefined> {
  const seen = await observePane(desk, seat, env);
  if (!seat.runtime || !("pane" in seen)) return undefined;

  const { application, tmux_server } = seat.runtime;
  if (application === "tmux") return tmuxPlace(tmux_server?.socket, seen.pane, env);
  return herdrPlace(herdrBinding(desk, seat)?.session);
}

async function ownPlace(env: NodeJS.ProcessEnv): Promise<PanePlace | undefined> {
  const socket = inheritedSocket(env);
  return socket && env.TMUX_PANE ? tmuxPlace(socket, env.TMUX_PANE, env) : herdrPlace(env.HERDR_SESSION);
}

function herdrPlace(session: string | undefined): PanePlace | undefined {
  return session ? { application: "herdr", session } : undefined;
}

async function tmuxPlace(
  socket: string | undefined,
  pane: string,
  env: NodeJS.ProcessEnv,
): Promise<PanePlace | undefined> {
  const [row] = await tmuxAt(socket, env).rows(["display-message", "-p", "-t", pane], ["session_name"]);
  return row?.session_name ? { application: "tmux", session: row.session_name, socket } : undefined;
}
