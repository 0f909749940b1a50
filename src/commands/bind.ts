import { statSync } from "node:fs";
import { resolve } from "node:path";
import { resolveAddress } from "../desk/aliases.ts";
import { inheritedSocket } from "../hosts/tmux/client.ts";
import { Refusal, UsageError } from "../store/refusal.ts";
import { defineCommand } from "./command.ts";
import { field } from "./fields.ts";
import { bindingText, bindPane, deskApplication, wakeField } from "./seat/binding.ts";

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
  ],
  details: "The seat keeps its panes in other hosts, and whatever else is not given.",

  async run({ seat, address: pane, ...input }, context) {
    const desk = await context.desk();
    const worktree =
      input.worktree === undefined ? undefined : requireFolder(resolve(context.cwd, input.worktree));
    const isTmuxPane = pane !== undefined && (input.application ?? deskApplication(desk)) === "tmux";
    if (input.socket !== undefined && !isTmuxPane) throw new UsageError("--socket is for a pane of tmux.");

    const socket = input.socket ? resolve(context.cwd, input.socket) : inheritedSocket(context.env);
    return bindPane(desk, context, resolveAddress(desk, seat), { ...input, pane, worktree, socket });
  },

  text: (seat) => bindingText(seat, "bound"),
});

function requireFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new Refusal("not-found", `There is no folder ${path}.`, {
    hint: "Give --worktree a folder that exists.",
  });
}
