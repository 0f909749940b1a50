import { findPortfolio } from "../../desk/portfolio.ts";
import { OPERATOR, resolveAddress } from "../../desk/seats/address.ts";
import { readSeat } from "../../desk/seats/seat.ts";
import { wakePiSeats } from "../../integrations/pi/wake.ts";
import { patienceFrom, profileNamed, reachOf } from "../../integrations/pi/wake-rules.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { actingAs } from "../call/actor.ts";
import { defineCommand, EXIT } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    address: field.optionalPositional("The one seat to wake"),
    scope: field.choice("Every seat of main's project, or of the Desk", ["project", "desk"], {}),
    modelProfile: field.text("First swap models as this profile of models.yaml says", {
      placeholder: "NAME",
    }),
    by: field.actor(`${OPERATOR}, or the project's main seat`, { required: true }),
  },
  examples: [
    "deskmoot pi wake driver.cart@shop --by operator@desk",
    "deskmoot pi wake --scope project --model-profile restore --by main@shop",
  ],
  details:
    "Each seat gets one row: woke, swapped+woke, deferred, refused, skipped or failed. The command " +
    "exits 1 if the seat that you named did not wake. With --scope, it exits 1 only if a row is refused " +
    "or failed. ATDD_FLOW_WAKE_TIMEOUT_MS bounds each wait. With --json, a row is {seat, outcome, " +
    "detail, ok}.",

  async run({ address, scope, modelProfile, by }, context) {
    const { env, progress } = context;
    const desk = await context.desk();
    const actor = actingAs(desk, by, context);
    const reach = reachOf(actor, { address: address && resolveAddress(desk, address), scope });
    if (actor !== OPERATOR) readSeat(desk, actor);

    const ownSeat = env.ATDD_WORKFLOW_SEAT;
    return wakePiSeats(desk, reach, {
      env,
      patience: patienceFrom(env),
      profile: modelProfile === undefined ? undefined : profileNamed(findPortfolio(desk), modelProfile),
      invokers: ownSeat ? [actor, resolveAddress(desk, ownSeat)] : [actor],
      onFaults: (faults) => warnOfFaults(context, faults),
      onSeat: (seat) => progress.update("wake", { label: `Waking ${seat}`, startedAt: Date.now() }),
    });
  },

  text(rows, view) {
    const lines = rows.map(({ seat, outcome, detail }) =>
      [seat, outcome, detail].map((cell) => view.oneLine(cell)).join("  "),
    );
    return lines.join("\n") || "No seats.";
  },

  exitStatus: (rows) => (rows.every(({ ok }) => ok) ? EXIT.done : EXIT.failed),
});
