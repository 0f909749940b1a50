import { DECISIONS } from "../../agents/result.ts";
import { agentResultOf } from "../../engine/records/job-schema.ts";
import { closeOutsideJob } from "../../engine/runs/outside.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";
import { reportedFields, reportedOf } from "./fields.ts";

export default defineCommand({
  input: {
    id: field.positional("The id that job open printed"),
    decision: field.choice("How the work came out", DECISIONS, { required: true }),
    summary: field.longText("What was done or found"),
    ...reportedFields,
    branch: field.text("The branch that holds the work"),
    model: field.text("The model that did it"),
    inputTokens: field.integer("The tokens that it read; unknown if left out", { min: 0 }),
    outputTokens: field.integer("The tokens that it wrote; unknown if left out", { min: 0 }),
  },
  examples: ['deskmoot job close run-3f9a01bc.review --decision approved --summary "No faults."'],
  details: "A job closes once: as failed if the decision is failed or blocked, and otherwise as done.",

  async run({ id, decision, summary, branch, model, inputTokens, outputTokens, ...given }, context) {
    requireFilled({ branch, model });
    const reported = { ...reportedOf(given), branch, model };
    const usage = { input_tokens: inputTokens, output_tokens: outputTokens };
    return closeOutsideJob(await context.desk({ orEmpty: true }), id, { decision, summary, reported, usage });
  },

  text: (job) => `Closed ${job.id} as ${agentResultOf(job)?.decision}.`,
});
