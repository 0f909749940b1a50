import { acknowledgeDispatch } from "../../desk/coordination/dispatch.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { takeStep } from "./step.ts";

export default defineCommand({
  input: {
    task: field.task(),
    dispatch: field.text("The id of the dispatch message", { required: true, placeholder: "MESSAGE" }),
    by: field.actor("The assignee", { required: true }),
  },
  details:
    "A dispatch is the message that `task assign --immediate` sends. Only this command acknowledges it; " +
    "a reply or a receipt does not. It does not start the task, and repeating it changes nothing.",
  examples: [
    "deskmoot task acknowledge shop/cart --dispatch M-20270104T091500Z-dispatch_7e5e12ab --by driver.cart@shop",
  ],
  run: (input, context) =>
    takeStep(input, context, (task, actor) => acknowledgeDispatch(task, actor, input.dispatch)),
  text: ({ id, assignee }) => `${id}  acknowledged  ${assignee}`,
});
