import { cancelJob } from "../../engine/runs/control.ts";
import { openBoard, settleAfter } from "../../features/board/board.ts";
import { defineCommand } from "../call/command.ts";
import { boardJob, idField } from "./subject.ts";

export default defineCommand({
  input: { id: idField },
  examples: ["deskmoot board cancel run-3f9a01bc.item"],
  details: "Ends its processes, whoever has claimed it. What depends on it is blocked until it is retried.",

  async run({ id }, context) {
    const desk = await context.desk({ orEmpty: true });
    const job = await cancelJob(desk, boardJob(desk, id).id);
    await settleAfter(openBoard(context, desk), job.root);
    return job;
  },

  text: ({ id }, view) => `Cancelled ${id}.\nTo put it back: ${view.command(`deskmoot board retry ${id}`)}`,
});
