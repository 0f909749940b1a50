import { submitForReview } from "../../desk/tasks/rules.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The assignee", { required: true }) },
  details: "Every criterion needs a proof. A blocker is cleared.",
  examples: ["deskmoot task review shop/cart --by driver.cart@shop"],
  run: (input, context) => takeStep(input, context, submitForReview),
  text: ({ id, status }) => `${id}  ${status}`,
});
