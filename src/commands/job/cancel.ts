import { cancelJob, cancelRoot } from "../../jobs/control.ts";
import { Refusal } from "../../store/refusal.ts";
import { defineCommand } from "../command.ts";
import { readSubject, subjectField } from "./subject.ts";

export default defineCommand({
  input: { id: subjectField },
  examples: ["deskmoot job cancel run-3f9a01bc"],
  details: "Ends the processes of a job, or of a whole run. The worktree and the work in it are kept.",

  async run({ id }, context) {
    const desk = await context.desk({ orEmpty: true });
    const { root, job } = readSubject(desk, id);

    const state = job ? job.state : root.end?.outcome;
    if (state === "done" || state === "merged" || (!job && state === "ready")) {
      throw new Refusal("finished", `${id} has ended as ${state}, so there is nothing to cancel.`, {
        hint: `deskmoot job show ${id}`,
      });
    }

    if (job) await cancelJob(desk, id);
    else await cancelRoot(desk, id, "The run was cancelled.");
    return { id, root: root.id, state: "cancelled", next: `deskmoot resume ${root.id}` };
  },

  text: ({ id, next }, view) => `Cancelled ${id}. The work so far is kept.\nTo go on: ${view.cyan(next)}`,
});
