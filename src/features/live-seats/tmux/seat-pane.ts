import { setTimeout as sleep } from "node:timers/promises";
import { aliasResolver } from "../../../desk/seats/address.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { NO_AGENT_IN_PANE, noPane, type PaneAgent, type SeatPane } from "../../../process/pane-host.ts";
import type { Store } from "../../../store/store.ts";
import { paneIdOf, tmuxAt } from "./client.ts";
import { foregroundOf, readPane, seatOfForeground, type TmuxPane } from "./pane.ts";
import { holdsOnly, obstacleOn, parseScreen, type Screen } from "./screen.ts";

/** An Enter that follows the text sooner is taken for part of a paste. */
const PAUSE_MS = 300;
const MOST_PAUSES = 6;

/** A name may pass to another pane at any time, so each call checks and uses the one that it names at first. */
export function openTmuxPane(desk: Store, seat: Seat, target: string, env: NodeJS.ProcessEnv): SeatPane {
  const tmux = tmuxAt(seat.runtime?.tmux_server?.socket, env);
  const current = async (): Promise<SeatPane> => openById(desk, seat, await paneIdOf(tmux, target), env);
  return {
    id: target,
    agent: async () => (await current()).agent(),
    submit: async (line) => (await current()).submit(line),
  };
}

function openById(desk: Store, seat: Seat, id: string, env: NodeJS.ProcessEnv): SeatPane {
  const server = seat.runtime?.tmux_server;
  const tmux = tmuxAt(server?.socket, env);
  const resolve = aliasResolver(desk);

  async function read(): Promise<TmuxPane> {
    const pane = await readPane(tmux, id);
    if (server?.started !== undefined && server.started !== pane.server.started) {
      throw noPane(`tmux has restarted, so ${id} is another pane now.`);
    }

    const claims = [pane.owner, seatOfForeground(pane)].flatMap((claim) => (claim ? resolve(claim) : []));
    const other = claims.find((address) => address !== seat.address);
    if (other) throw noPane(`The pane ${id} now belongs to ${other}.`);
    if (claims.length === 0) throw noPane(`Nothing shows that the pane ${id} is this seat's.`);
    return pane;
  }

  /** The screen, or the reason why no key may be sent whatever it shows. */
  async function look(): Promise<Screen | string> {
    const captured = await tmux.run(["capture-pane", "-p", "-e", "-t", id]).catch(async (error: unknown) => {
      // That names a pane which is gone as such.
      await read();
      throw error;
    });
    const pane = await read();
    const foreground = foregroundOf(pane);
    if (!foreground) return NO_AGENT_IN_PANE;
    if (!pane.takesKeys) return "Its pane is in copy mode, synchronized or closed to input.";
    return parseScreen(captured, {
      cursor: pane.cursor,
      isFull: pane.isFull,
      drawsPrompt: foreground.drawsPrompt,
    });
  }

  /** A program that shows nothing of its input still has its empty prompt after the last pause. */
  async function awaitEcho(line: string): Promise<string | undefined> {
    for (let pauses = 1, wasShown = false; ; pauses++) {
      await sleep(pauses > 1 ? PAUSE_MS : PAUSE_MS / 3);
      const screen = await look();
      if (typeof screen === "string") return screen;

      const isShown = holdsOnly(screen, line);
      if (isShown && wasShown) return undefined;
      if (!isShown && pauses >= MOST_PAUSES) return obstacleOn(screen);
      wasShown = isShown;
    }
  }

  async function submit(line: string): Promise<string | undefined> {
    const screen = await look();
    if (typeof screen === "string") return screen;

    // An earlier try may have ended between the text and Enter.
    if (!holdsOnly(screen, line)) {
      const obstacle = obstacleOn(screen);
      if (obstacle) return obstacle;
      await tmux.run(["send-keys", "-t", id, "-l", "--", line]);
    }

    const change = await awaitEcho(line);
    if (change) return change;
    await tmux.run(["send-keys", "-t", id, "Enter"]);
    return undefined;
  }

  async function agent(): Promise<PaneAgent | undefined> {
    const foreground = foregroundOf(await read());
    return foreground && { agent: foreground.agent };
  }

  return { id, agent, submit };
}
