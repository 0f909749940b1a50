import { requireFitFor } from "../../desk/registered-agents.ts";
import { readTask } from "../../desk/tasks/task.ts";
import { requireListedAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { openProject } from "../../engine/projects/projects.ts";
import { readJob } from "../../engine/records/job.ts";
import { labelOfCall } from "../../engine/runs/label.ts";
import { openOutsideJob } from "../../engine/runs/outside.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";
import { workflowField } from "../call/label.ts";
import { optionalRepoField } from "../runs/fields.ts";
import { reportedFields, reportedOf } from "./fields.ts";

export default defineCommand({
  input: {
    agent: field.text("Who does the work", { required: true, placeholder: "NAME" }),
    type: field.choice("What kind of work it is", ["ask", "review", "implement"], { default: "ask" }),
    title: field.text("What the work is", { placeholder: "TEXT" }),
    repo: optionalRepoField,
    task: field.text("The project's task that it is for", { placeholder: "ID", byTask: "id" }),
    parentJobId: field.text("The job that it is part of, whose label it inherits", { placeholder: "ID" }),
    ...reportedFields,
    workflow: workflowField,
  },
  examples: [
    'deskmoot job open --agent claude --type review --title "Read the diff" --workflow team/release-42',
  ],
  details:
    "Prints the id of a running job that Deskmoot never runs, retries or counts for a gate. End it with job close. " +
    "What you say of its pull request, commit, branch or model is kept under reported, unchecked.",

  async run({ agent, type, title, repo, task, parentJobId, ...given }, context) {
    requireFilled({ title, repo, task, "parent-job-id": parentJobId });
    const reported = reportedOf(given);

    const desk = await context.desk({ create: true });
    const parent = parentJobId === undefined ? undefined : readJob(desk, parentJobId);
    const workflow = labelOfCall(desk, given.workflow ?? parent?.workflow, context);
    const { registration } = requireListedAgent(desk, agent, context.env, { action: type });

    const place = await placeOf(desk, repo, task, context);
    if (registration) requireFitFor(registration, { project: place.project });
    return openOutsideJob(desk, {
      action: type,
      agent,
      title,
      parent: parent?.id,
      workflow,
      reported,
      ...place,
    });
  },

  text: ({ id }) => id,
});

async function placeOf(
  desk: Store,
  repo: string | undefined,
  task: string | undefined,
  context: Context,
): Promise<{ project?: string; task?: string }> {
  if (repo === undefined && task === undefined && !(await findRepository(context.cwd))) return {};

  const { project } = (await openProject(desk, repo, context)).project;
  return { project, task: task && readTask(desk, project, task).id };
}
