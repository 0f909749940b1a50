import { isDesk } from "../desk/locate.ts";
import { followAliases, OPERATOR } from "../desk/seats/address.ts";
import { listSeats } from "../desk/seats/seat.ts";
import { readSettings } from "../desk/settings.ts";
import { warnOfFaults } from "../store/listing.ts";
import { defineCommand } from "./call/command.ts";

const THE_OPERATOR = { address: OPERATOR, role: "operator", purpose: "The person who runs this Desk" };

export default defineCommand({
  input: {},
  examples: ["deskmoot address-book"],
  details: "Retired seats are left out; deskmoot seat list shows them.",

  async run(_input, context) {
    const desk = await context.desk({ orEmpty: true });
    const { rows, faults } = listSeats(desk);
    warnOfFaults(context, faults);

    const aliases = (isDesk(desk.root) && readSettings(desk).aliases) || {};
    const leads = Object.keys(aliases).map((alias) => ({ alias, to: followAliases(aliases, alias) }));
    const seats = rows.filter((seat) => !seat.retired);
    const everyone = seats.some(({ address }) => address === OPERATOR) ? seats : [THE_OPERATOR, ...seats];

    return everyone.map(({ address, role, purpose }) => ({
      id: address,
      address,
      role,
      purpose,
      aliases: leads.filter(({ to }) => to === address).map(({ alias }) => alias),
    }));
  },

  text: (entries, view) =>
    view.columns(
      entries.map(({ address, role, purpose, aliases }) => [
        view.bold(view.oneLine(address)),
        view.oneLine(purpose ?? role),
        aliases.length > 0 ? view.dim(view.oneLine(`also ${aliases.join(", ")}`)) : "",
      ]),
    ),
});
