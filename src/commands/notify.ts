import { Refusal } from "../base/refusal.ts";
import { resolveAddress } from "../desk/seats/address.ts";
import { readSeat } from "../desk/seats/seat.ts";
import { findWait, forgetNotices, wakesByHost } from "../features/live-seats/notices.ts";
import { sendNotices } from "../features/live-seats/notifier.ts";
import { waitText } from "../features/status/mail.ts";
import { defineCommand, EXIT } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: {
    seat: field.positional("The seat's address"),
    wait: field.flag("If the pane cannot take the notice now, keep trying"),
    again: field.flag("Forget earlier notices, and with them the bound on a thread's wakes"),
  },
  examples: ["deskmoot notify driver.cart@shop", "deskmoot notify driver.cart@shop --again"],
  details: "Every post does this by itself, in the background. Exits 1 if a notice still waits.",

  async run({ seat, wait, again }, context) {
    const desk = await context.desk();
    const address = resolveAddress(desk, seat);
    if (!wakesByHost(readSeat(desk, address))) {
      throw new Refusal("no-host-wake", `${address} has no pane, wakes natively or is retired.`, {
        hint: `In its pane: deskmoot attach ${address} --wake host`,
      });
    }

    if (again) forgetNotices(desk, address);
    await sendNotices({ desk, address, env: context.env, waits: wait });
    return { address, wait: findWait(desk, address) ?? null };
  },

  text: ({ address, wait }) => `${address}  ${wait ? waitText(wait) : "no notice waits"}`,
  exitStatus: ({ wait }) => (wait ? EXIT.failed : EXIT.done),
});
