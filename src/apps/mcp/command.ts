import { actingAs } from "../../commands/call/actor.ts";
import { defineCommand } from "../../commands/call/command.ts";
import { field } from "../../commands/call/fields.ts";
import { roleOf } from "../../desk/mail/thread.ts";
import type { Context } from "../../engine/context.ts";
import { requireOwnSession } from "../../features/live-seats/wiring/shared-server.ts";

export default defineCommand({
  input: { seat: field.actor("The seat that every call acts as") },
  details:
    "Speaks the Model Context Protocol on stdin and stdout until stdin ends. The tools are those of the seat's " +
    "role; without a seat they only read. No tool takes an actor, a shell command or a path.",
  examples: ["deskmoot mcp --seat driver.cart@shop", "deskmoot mcp"],

  // A stream without items, because stdout belongs to the protocol.
  async *stream({ seat }, context): AsyncIterable<never> {
    const address = seat === undefined ? undefined : await knownSeat(seat, context);
    const { serve } = await import("./serve.ts");
    await serve(context, address);
    yield* [];
  },

  text: () => "",
});

async function knownSeat(given: string, context: Context): Promise<string> {
  const desk = await context.desk();
  const address = actingAs(desk, given, context);
  roleOf(desk, address);
  if (given === context.env.ATDD_WORKFLOW_SEAT) await requireOwnSession(desk, address, context);
  return address;
}
