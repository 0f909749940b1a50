import { returnTask } from "../../desk/tasks/rules.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: { task: field.task(), by: field.actor("The coordinator", { required: true }) },
  details: "The task is in_progress again, and keeps its proofs.",
  examples: ["deskmoot task return shop/cart --by main@shop"],
  run: (input, context) => takeStep(input, context, returnTask),
  text: ({ id, status }) => `${id}  ${status}`,
});
