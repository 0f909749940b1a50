import { UsageError } from "../../base/refusal.ts";
import { durationText } from "../../base/time.ts";
import { requireListedAgent } from "../../engine/agent-jobs/agents.ts";
import { requireFitForJob } from "../../engine/agent-jobs/assignment.ts";
import { addJob, findJob, namedJob } from "../../engine/records/job.ts";
import { wakeWorkers } from "../../engine/records/markers.ts";
import { DEFAULT_PRIORITY } from "../../engine/records/planner.ts";
import { createRun, runLockFile } from "../../engine/records/run.ts";
import { labelOfCall } from "../../engine/runs/label.ts";
import { DEFAULT_TYPE } from "../../features/board/claim.ts";
import { planItem } from "../../features/board/item.ts";
import { withLock } from "../../store/lock.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { workflowField } from "../call/label.ts";
import { currentJob } from "./subject.ts";

const LONGEST_TITLE = 1000;

export default defineCommand({
  input: {
    title: field.positional("What is to be done"),
    body: field.longText("The details, or a whole specification"),
    type: field.text("Which workers take it. A code item writes on a branch", {
      placeholder: "T",
      default: DEFAULT_TYPE,
    }),
    priority: field.integer("1 is the most urgent", { min: 1, max: 5, default: DEFAULT_PRIORITY }),
    dependsOn: field.list("Jobs whose results and code it takes", { placeholder: "ID,...", commas: true }),
    agent: field.text("Who does it, instead of the worker's agent", { placeholder: "NAME" }),
    timeout: field.duration("The limit for one attempt"),
    retry: field.integer("Further attempts after a failure", { min: 0, max: 100 }),
    workflow: workflowField,
    repo: field.text("The repository to work on: its name, path or owner/repo", { placeholder: "R" }),
    by: field.actor("Who adds it"),
  },
  details: "Prints the new job's id. Only the types code and review change what the job does.",
  examples: [
    'deskmoot board add "Add a retry limit" --type code --body-file specs/retry.md',
    'deskmoot board add "Review the limit" --type review --depends-on run-3f9a01bc.item',
  ],

  async run({ dependsOn, ...given }, context) {
    const title = requireTitle(given.title);
    const desk = await context.desk({ create: true });
    const agent = given.agent === undefined ? undefined : requireListedAgent(desk, given.agent, context.env);

    const needs = new Map(dependsOn.map((id) => namedJob(desk, id)).map((job) => [job.id, job]));
    const parent = context.env.DESKMOOT_JOB ? findJob(desk, context.env.DESKMOOT_JOB) : undefined;
    const item = {
      ...given,
      title,
      type: given.type.trim().toLowerCase() || DEFAULT_TYPE,
      needs: [...needs.values()],
      timeout: durationText(given.timeout),
      workflow: labelOfCall(desk, given.workflow, context),
      parent: parent?.id,
    };
    const { run, job } = await planItem(desk, item, context);
    await requireFitForJob(desk, agent?.registration, { ...job, project: run.project });

    // Under the run's lock, so that no worker takes the run for an empty one and ends it.
    const { id } = await withLock(runLockFile(desk, run.id), async () =>
      addJob(desk, createRun(desk, run), job),
    );
    wakeWorkers(desk, run.id);
    return currentJob(desk, id);
  },

  text: ({ id }) => id,
});

function requireTitle(given: string): string {
  const title = given.trim();
  if (title !== "" && title.length <= LONGEST_TITLE) return title;
  throw new UsageError(`A title must have from 1 to ${LONGEST_TITLE} characters.`, {
    hint: "Give a short title, and the details with --body or --body-file.",
  });
}
