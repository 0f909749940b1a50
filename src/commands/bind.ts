import { statSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal, UsageError } from "../base/refusal.ts";
import { resolveAddress } from "../desk/seats/address.ts";
import type { Seat } from "../desk/seats/seat.ts";
import { bindingText, bindPane, deskApplication } from "../features/live-seats/binding.ts";
import { inheritedSocket } from "../features/live-seats/tmux/client.ts";
import { herdrBinding } from "../integrations/herdr/host.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { wakeField } from "./shared-fields.ts";

export default defineCommand({
  input: {
    seat: field.positional("The seat's address"),
    application: field.text("The host of its pane; by default the Desk's", { placeholder: "NAME" }),
    address: field.text("Its pane in that host; a seat that wakes natively needs none", {
      placeholder: "PANE",
    }),
    session: field.text("The Herdr session that holds the pane", { placeholder: "NAME" }),
    socket: field.text("The socket of the tmux server; by default the one that tmux would use", {
      placeholder: "PATH",
    }),
    agent: field.text("The program that sits in the seat", { placeholder: "EXE" }),
    worktree: field.text("The folder that it works in", { placeholder: "PATH" }),
    wake: wakeField,
  },
  examples: [
    "deskmoot bind driver.cart@shop --wake native",
    "deskmoot bind driver.cart@shop --application herdr --session forge --address w1:p2",
    "deskmoot bind driver.cart@shop --application tmux --address %3",
    "deskmoot bind driver.cart@shop --application tmux --address work:0.1",
  ],
  details: "The seat keeps its panes in other hosts, and whatever else is not given.",

  async run({ seat, address: pane, ...input }, context) {
    const desk = await context.desk();
    const worktree =
      input.worktree === undefined ? undefined : requireFolder(resolve(context.cwd, input.worktree));
    const application = input.application?.toLowerCase();
    const isTmuxPane = pane !== undefined && (application ?? deskApplication(desk)) === "tmux";
    if (input.socket !== undefined && !isTmuxPane) throw new UsageError("--socket is for a pane of tmux.");

    const socket = input.socket ? resolve(context.cwd, input.socket) : inheritedSocket(context.env);
    const binding = { ...input, application, pane, worktree, socket };
    const bound = await bindPane(desk, context, resolveAddress(desk, seat), binding);

    const deafness = pane === undefined ? undefined : whyNoNotices(desk, bound);
    if (deafness) context.warn(`${bound.address} will get no notices. ${deafness}`);
    return bound;
  },

  text: (seat) => bindingText(seat, "bound"),
});

function whyNoNotices(desk: Store, seat: Seat): string | undefined {
  const { application, wake } = seat.runtime ?? {};
  if (wake === "native" || application === "tmux") return undefined;
  if (application !== "herdr") return `Only panes of tmux and herdr can be reached, not of ${application}.`;
  return herdrBinding(desk, seat) ? undefined : "Name the pane's Herdr session with --session.";
}

function requireFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new Refusal("not-found", `There is no folder ${path}.`, {
    hint: "Give --worktree a folder that exists.",
  });
}
