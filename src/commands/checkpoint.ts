import { CHECKPOINT_STATUSES, writeCheckpoint } from "../desk/seats/checkpoint.ts";
import { readSeat } from "../desk/seats/seat.ts";
import { actingAs } from "./call/actor.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { requireFilled } from "./call/input.ts";

const SHORT_TEXT = { required: true, maxBytes: 64 * 1024 } as const;

export default defineCommand({
  input: {
    address: field.positional("The seat"),
    summary: field.longText("Where the work stands", SHORT_TEXT),
    next: field.longText("The exact next action", SHORT_TEXT),
    status: field.choice("The seat's state", CHECKPOINT_STATUSES, { default: "active" }),
    references: field.list("Tasks, threads, commits or links that bear it out", { commas: true }),
  },
  examples: ['deskmoot checkpoint driver.cart@shop --summary "Totals pass" --next "Round the tax"'],
  details: "Each checkpoint replaces the last. Write one when responsibility moves or an agent is replaced.",

  async run({ address: given, summary, next, status, references }, context) {
    requireFilled({ summary, next });
    const desk = await context.desk();
    const address = actingAs(desk, given, context);
    readSeat(desk, address);

    const checkpoint = writeCheckpoint(desk, address, {
      status,
      summary,
      next_action: next,
      references: references.length > 0 ? references : undefined,
    });
    return { ...checkpoint, id: address };
  },

  text: ({ seat, status }) => `${seat}  checkpoint ${status}`,
});
