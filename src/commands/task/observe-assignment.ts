import { observeAssignment } from "../../desk/dispatch.ts";
import { actingAs } from "../actor.ts";
import { defineCommand } from "../command.ts";
import { field } from "../fields.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The coordinator", { required: true }) },
  details: "Posts missing_acknowledgement or missing_start in the dispatch's thread, each at most once.",
  examples: ["deskmoot task observe-assignment shop cart --by main@shop"],
  async run({ task, by }, context) {
    const desk = await context.desk();
    return { ...task, ...observeAssignment(desk, task, actingAs(desk, by, context)) };
  },
  text: ({ id, alert, message }) => (alert ? `${id}  ${alert}  ${message}` : `${id}  no missing signal`),
});
