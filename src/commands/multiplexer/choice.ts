import { resolve } from "node:path";
import { UsageError } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import type { HostChoice } from "../../features/live-seats/projection/apply.ts";
import { field, type InputOf } from "../call/fields.ts";

export const hostFields = {
  application: field.choice("The multiplexer", ["herdr", "tmux"], { positional: true, required: true }),
  session: field.text("Its session; inside a Herdr pane, by default HERDR_SESSION", { placeholder: "NAME" }),
  socket: field.text("The socket of the tmux server; by default tmux's own choice", { placeholder: "PATH" }),
};

export function chooseHost(input: InputOf<typeof hostFields>, { cwd, env }: Context): HostChoice {
  const { application, session, socket } = input;
  if (session?.trim() === "" || socket?.trim() === "") {
    throw new UsageError("Neither --session nor --socket can be empty.");
  }
  if (socket !== undefined && application !== "tmux") {
    throw new UsageError(`--socket is for tmux, not ${application}.`);
  }
  return { application, session, socket: socket && resolve(cwd, socket), env };
}

export function noSession(application: string): string {
  return `No ${application} session is selected, so nothing was read or changed. Name one with --session.`;
}
