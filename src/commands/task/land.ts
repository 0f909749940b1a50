import { readProject } from "../../desk/projects/project.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { planLanding } from "../../flows/deliver/plan-landing.ts";
import { openKnownProject } from "../../jobs/projects/projects.ts";
import { newRootId } from "../../jobs/records/root.ts";
import { Refusal, UsageError } from "../../store/refusal.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { conduct } from "../runs/conduct.ts";
import { requireIdle } from "../runs/idle.ts";
import { policyFields, policyFlags } from "../runs/policy-fields.ts";
import { runExitStatus, runSummary } from "../runs/summary.ts";
import { takeOver } from "../runs/takeover.ts";

export default defineCommand({
  input: {
    task: field.task(),
    accept: field.text("Overrule a review, or accept a change to the check; never a red check", {
      placeholder: "REASON",
    }),
    pr: policyFields.pr,
    by: field.actor("Who accepts; by default the operator"),
  },
  details:
    "If the target has moved, the merged result is checked first. Uncommitted work is never overwritten.",
  examples: [
    "deskmoot task land shop retry-bug",
    'deskmoot task land shop retry-bug --accept "The new test script is right"',
  ],
  async run({ task: name, accept: reason, pr, by }, context) {
    if (reason !== undefined) requirePerson(reason, context.env);

    const desk = await context.desk();
    const task = readTask(desk, name.project, name.id);
    requireIdle(desk, task);

    const open = await openKnownProject(desk, readProject(desk, task.project), context.env);
    const accept = reason === undefined ? undefined : { by: by ?? OPERATOR, reason };
    const { spec } = await planLanding(
      desk,
      { root: newRootId(), open, task, accept, flags: policyFlags({ pr }) },
      context.env,
    );
    return conduct(context, desk, await takeOver(context, desk, task, spec));
  },
  text: runSummary,
  exitStatus: runExitStatus,
});

function requirePerson(reason: string, env: NodeJS.ProcessEnv): void {
  if (reason.trim() === "") throw new UsageError("--accept needs a reason, which is kept with the task.");
  if (!env.DESKMOOT_JOB) return;
  throw new Refusal("not-allowed", "--accept is a person's word, and cannot be given from inside a job.", {
    hint: "Say in your answer what needs accepting, and why.",
  });
}
