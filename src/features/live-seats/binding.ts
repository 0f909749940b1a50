import { Refusal } from "../../base/refusal.ts";
import { type Binding, bindSeat } from "../../desk/seats/binding.ts";
import { readSeat, type Seat, updateSeat } from "../../desk/seats/seat.ts";
import { readSettings } from "../../desk/settings.ts";
import type { Context } from "../../engine/context.ts";
import type { Store } from "../../store/store.ts";
import { announcePending } from "./notices.ts";
import { paneIdOf, tmuxAt } from "./tmux/client.ts";
import { claimPane } from "./tmux/pane.ts";

export function deskApplication(desk: Store): string {
  return readSettings(desk).application ?? "herdr";
}

/** Stores the binding, marks a tmux pane as the seat's, and has the pane told of mail that is pending. */
export async function bindPane(
  desk: Store,
  context: Context,
  address: string,
  { socket, ...binding }: Binding & { socket?: string },
): Promise<Seat> {
  const fallback = deskApplication(desk);
  // Tried first, so that a binding which is refused marks no pane.
  const { runtime } = bindSeat(readSeat(desk, address), binding, fallback);

  const pane = runtime?.application === "tmux" ? binding.pane : undefined;
  const claimed = pane === undefined ? {} : await claim(context, { socket, pane, address });
  const seat = updateSeat(desk, address, (current) =>
    bindSeat(current, { ...binding, ...claimed }, fallback),
  );
  await announcePending(desk, context, seat);
  return seat;
}

export function bindingText({ address, runtime }: Seat, verb: string): string {
  return `${address}  ${verb}  ${runtime?.application}  wake:${runtime?.wake ?? "host"}`;
}

/** A name such as `work:0.1` is stored as the pane's id, which stays true when windows move. */
async function claim(
  context: Context,
  { socket, pane, address }: { socket?: string; pane: string; address: string },
): Promise<Pick<Binding, "pane" | "server">> {
  try {
    const tmux = tmuxAt(socket, context.env);
    const id = await paneIdOf(tmux, pane);
    return { pane: id, server: await claimPane(tmux, id, address) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.warn(`The pane could not be marked as ${address}'s, so it may get no notices. ${error.message}`);
    return { pane, server: socket === undefined ? undefined : { socket } };
  }
}
