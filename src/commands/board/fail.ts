import { updateJob } from "../../engine/records/job.ts";
import { failed } from "../../engine/work.ts";
import { openBoard, settleAfter } from "../../features/board/board.ts";
import { requireClaimOf } from "../../features/board/by-hand.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { boardJob, claimerField, idField, requireClaimer } from "./subject.ts";

export default defineCommand({
  input: { id: idField, by: claimerField, reason: field.longText("Why it could not be done") },
  examples: ['deskmoot board fail run-3f9a01bc.item --by main@shop --reason "The API is gone."'],
  details: "What depends on it is blocked until it is retried. A code job's worktree is kept.",

  async run({ id, by, reason }, context) {
    const desk = await context.desk({ orEmpty: true });
    const name = requireClaimer(by);
    const failure = { kind: "given-up", message: reason ?? `${name} gave it up.` };

    const job = updateJob(desk, boardJob(desk, id).id, (job) => failed(requireClaimOf(job, name), failure));
    await settleAfter(openBoard(context, desk), job.root);
    return job;
  },

  text: ({ id }, view) => `${id} has failed.\nTo put it back: ${view.command(`deskmoot board retry ${id}`)}`,
});
