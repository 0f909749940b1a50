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
    again: field.flag("Announce the mail again, even if its thread has used up its limit of wakes"),
  },
  examples: ["deskmoot notify driver.cart@shop", "deskmoot notify driver.cart@shop --again"],
  details:
    "Deskmoot does this in the background after every post, so you seldom need to. It exits 1 if a " +
    "notice could not be delivered yet.",

  async run({ seat, wait, again }, context) {
    const desk = await context.desk();
    const address = resolveAddress(desk, seat);
    if (!wakesByHost(readSeat(desk, address))) {
      throw new Refusal(
        "no-host-wake",
        `${address} gets no notices: it has no pane, watches for mail itself, or is retired.`,
        {
          hint: `In its pane: deskmoot attach ${address} --wake host`,
        },
      );
    }

    if (again) forgetNotices(desk, address);
    await sendNotices({ desk, address, env: context.env, waits: wait });
    return { address, wait: findWait(desk, address) ?? null };
  },

  text: ({ address, wait }) => `${address}  ${wait ? waitText(wait) : "no notice waits"}`,
  exitStatus: ({ wait }) => (wait ? EXIT.failed : EXIT.done),
});
