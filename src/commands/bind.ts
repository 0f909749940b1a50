import { statSync } from "node:fs";
import { resolve } from "node:path";
import { resolveAddress } from "../desk/aliases.ts";
import { bindSeat } from "../desk/mail/binding.ts";
import { updateSeat } from "../desk/seat.ts";
import { readSettings } from "../desk/settings.ts";
import { Refusal } from "../store/refusal.ts";
import { defineCommand } from "./command.ts";
import { field } from "./fields.ts";

export default defineCommand({
  input: {
    seat: field.positional("The seat's address"),
    application: field.text("The host of its pane; by default the Desk's", { placeholder: "NAME" }),
    address: field.text("Its pane in that host; a seat that wakes natively needs none", {
      placeholder: "PANE",
    }),
    session: field.text("The Herdr session that holds the pane", { placeholder: "NAME" }),
    agent: field.text("The program that sits in the seat", { placeholder: "EXE" }),
    worktree: field.text("The folder that it works in", { placeholder: "PATH" }),
    wake: field.choice("Whether the host tells it of mail, or it watches its queue itself", [
      "host",
      "native",
    ]),
  },
  examples: [
    "deskmoot bind driver.cart@shop --wake native",
    "deskmoot bind driver.cart@shop --application herdr --session forge --address w1:p2",
  ],
  details: "The seat keeps its panes in other hosts, and whatever else is not given.",

  async run({ seat, address: pane, ...input }, context) {
    const desk = await context.desk();
    const worktree =
      input.worktree === undefined ? undefined : requireFolder(resolve(context.cwd, input.worktree));
    const fallback = readSettings(desk).application ?? "herdr";

    return updateSeat(desk, resolveAddress(desk, seat), (current) =>
      bindSeat(current, { ...input, pane, worktree }, fallback),
    );
  },

  text: ({ address, runtime }) =>
    `${address}  bound  ${runtime?.application}  wake:${runtime?.wake ?? "host"}`,
});

function requireFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new Refusal("not-found", `There is no folder ${path}.`, {
    hint: "Give --worktree a folder that exists.",
  });
}
