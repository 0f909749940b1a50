import { mailId } from "../../desk/mail/paths.ts";
import { requireSomeRoute } from "../../desk/mail/post.ts";
import { sendOnce } from "../../desk/mail/send-once.ts";
import { startThread } from "../../desk/mail/thread.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    with: field.list("Two or more seats or groups, yourself among them", {
      required: true,
      commas: true,
      placeholder: "ADDRESS",
    }),
    subject: field.text("What it is about; its words go into the thread's id", { required: true }),
    task: field.taskOption("The task that it belongs to"),
  },
  examples: [
    "deskmoot thread start --with main@shop,driver.cart@shop --subject 'Cart totals' --task shop/cart",
  ],

  async run(input, context) {
    const desk = await context.desk();
    const task = input.task && taskName(readTask(desk, input.task.project, input.task.id));
    requireSomeRoute(desk, input.with);
    const opening = { participants: input.with, subject: input.subject, task };

    return sendOnce(desk, opening, async ({ killed, note }) => {
      const id = killed ?? mailId("T", opening.subject);
      return startThread(desk, { ...opening, id }, note);
    });
  },

  text: ({ id }) => id,
});
