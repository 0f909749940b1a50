import { workflowPage, workflowText } from "../../features/workflows/labels/page.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    label: field.positional("The workflow's label"),
    limit: field.integer("How many of the newest jobs and notes to show; 0 for all", {
      min: 0,
      default: 100,
    }),
  },
  examples: ["deskmoot workflow show team/release-42"],
  details:
    "Shows the description, state, token totals, the coordinator's handoff, and the jobs and notes in order. " +
    "Each text is one line of at most 512 characters; --json has it verbatim.",

  async run({ label, limit }, context) {
    const { page, faults } = await workflowPage(
      await context.desk({ orEmpty: true }),
      context.registry,
      label,
      limit,
    );
    warnOfFaults(context, faults);
    return page;
  },

  text: workflowText,
});
