import { Refusal } from "../base/refusal.ts";
import { resolveAddress } from "../desk/seats/address.ts";
import { readSettings } from "../desk/settings.ts";
import { bindingText, bindPane } from "../features/live-seats/binding.ts";
import { inheritedSocket } from "../features/live-seats/tmux/client.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { wakeField } from "./shared-fields.ts";

const HOSTS = ["herdr", "tmux"] as const;
const NEEDS = { herdr: "HERDR_SESSION and HERDR_PANE_ID", tmux: "TMUX_PANE" };

export default defineCommand({
  input: {
    seat: field.positional("The seat's address"),
    application: field.choice("The host of this pane; by default the Desk's, else the one it is in", HOSTS),
    wake: wakeField,
  },
  examples: [
    "deskmoot attach driver.cart@shop --application tmux",
    "deskmoot attach driver.cart@shop --application herdr --wake native",
  ],
  details: "Run it inside the pane, before or after the agent starts. Pending mail is announced anew.",

  async run({ seat, wake, ...input }, context) {
    const desk = await context.desk();
    const address = resolveAddress(desk, seat);
    const panes = panesAround(context.env);

    // The Desk's choice settles only which of two nested hosts is meant.
    const preferred = HOSTS.find((host) => host === readSettings(desk).application);
    const candidates = input.application
      ? [input.application]
      : [...(preferred ? [preferred] : []), ...HOSTS];
    const application = candidates.find((host) => panes[host]);
    if (application) return bindPane(desk, context, address, { application, wake, ...panes[application] });

    const { HERDR_PANE_ID: unnamed } = context.env;
    if (unnamed && candidates.includes("herdr")) {
      throw new Refusal("no-pane", "This pane has no HERDR_SESSION, as in Herdr's default session.", {
        hint: `deskmoot bind ${address} --application herdr --session default --address ${unnamed}${wake ? ` --wake ${wake}` : ""}`,
      });
    }

    const needs = [...new Set(candidates)].map((host) => `${host} needs ${NEEDS[host]}`);
    throw new Refusal("no-pane", `This is not a pane that can be attached: ${needs.join(", and ")}.`, {
      hint: `Run it inside the pane, or name the pane: deskmoot bind ${address} --application <host> --address <pane>`,
    });
  },

  text: (seat) => bindingText(seat, "attached"),
});

function panesAround(env: NodeJS.ProcessEnv) {
  const { HERDR_SESSION: session, HERDR_PANE_ID, TMUX_PANE } = env;
  return {
    herdr: session && HERDR_PANE_ID ? { session, pane: HERDR_PANE_ID } : undefined,
    tmux: TMUX_PANE ? { socket: inheritedSocket(env), pane: TMUX_PANE } : undefined,
  };
}
