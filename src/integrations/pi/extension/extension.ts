import { resolve } from "node:path";
import { keepPrivate } from "../../../desk/privacy.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { readSeat } from "../../../desk/seats/seat.ts";
import { Store } from "../../../store/store.ts";
import { WAKE_COMMAND } from "../entries.ts";
import { type Pi, sessionOf } from "./api.ts";
import { SeatedPi } from "./occupant.ts";
import { errorText } from "./warnings.ts";

export default function deskmoot(pi: Pi): void {
  const { env } = process;
  const { ATDD_WORKFLOW_ROOT: root, ATDD_WORKFLOW_SEAT: named } = env;
  // A headless job has a seat too, but must not take it from the agent that sits there.
  if (!root || !named || env.DESKMOOT_JOB) return;

  let occupant: SeatedPi | undefined;

  pi.on("session_start", ({ reason }, context) => {
    // Nor must a one-off `pi --print` that has inherited the variables.
    if (!context.hasUI) return;

    const session = sessionOf(pi, context);
    try {
      occupant?.stop();
      const desk = new Store(resolve(root));
      keepPrivate(desk.root);
      const { address } = readSeat(desk, resolveAddress(desk, named));
      occupant = new SeatedPi({ desk, address, session, env }, reason);
    } catch (error) {
      session.warn(errorText(error));
    }
  });

  pi.on("turn_end", ({ message }) => occupant?.turnEnded(message.stopReason));
  pi.on("agent_settled", ({ aborted }) => occupant?.settled(aborted));
  pi.on("session_shutdown", () => occupant?.stop());

  pi.registerCommand(WAKE_COMMAND, {
    description: "Take up the seat's work again: [portfolio id] <request id>",
    async handler(args, context) {
      if (occupant) await occupant.wakeOnRequest(args, () => context.reload());
      else sessionOf(pi, context).warn(`This Pi does not sit in ${named}.`);
    },
  });
}
