import { UsageError } from "../base/refusal.ts";
import { resolveAddress } from "../desk/seats/address.ts";
import { checkHandover, findHandover, HANDOVER_BYTES, recordHandover } from "../desk/seats/handover.ts";
import { handoverTemplate, MOST_LINES } from "../desk/seats/handover-text.ts";
import { readSeat } from "../desk/seats/seat.ts";
import { givenText } from "../engine/given-text.ts";
import { actingAs } from "./call/actor.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

export default defineCommand({
  input: {
    address: field.positional("The seat that is handed over"),
    file: field.text("The handover's text, or - for stdin", { placeholder: "PATH" }),
    check: field.flag("Only say whether the file would be recorded"),
    template: field.flag("Print a handover to fill in, with the right header"),
  },
  details:
    "A seat keeps one handover, beside its checkpoint. It needs the header, the Runtime line and the four " +
    `sections of the template, at most ${MOST_LINES} lines, and exact ids in place of words such as "latest" ` +
    'or "that PR". All faults are named together, each with its line.',
  examples: [
    "deskmoot handover driver.cart@shop --template > handover.txt",
    "deskmoot handover driver.cart@shop --check --file handover.txt",
    "deskmoot handover driver.cart@shop --file handover.txt",
  ],

  async run({ address, file, check, template }, context) {
    if (template ? file !== undefined || check : file === undefined) {
      throw new UsageError("Give either --template, or --file with or without --check.", {
        hint: "deskmoot handover --help",
      });
    }

    const desk = await context.desk();
    const seat = resolveAddress(desk, address);
    const record = readSeat(desk, seat);
    if (file === undefined) {
      return { seat, template: handoverTemplate(record, findHandover(desk, seat)?.handover_id) };
    }

    const text = (await givenText(file, HANDOVER_BYTES, context)).replace(/\r\n?/g, "\n");
    if (!check) return recordHandover(desk, actingAs(desk, seat, context), text);

    const { id, supersedes } = checkHandover(desk, seat, text);
    return { seat, handover_id: id, supersedes, valid: true };
  },

  text(output, _view, { check }) {
    if (!output.handover_id) return String(output.template).trimEnd();
    return `${output.seat}  handover ${output.handover_id}  ${check ? "valid" : "recorded"}`;
  },
});
