import { field, type InputOf } from "../call/fields.ts";
import { briefFields } from "./brief-fields.ts";

export const addFields = {
  task: field.rest(
    "<project> <task>, or <project>/<task>. With --from-file or --from-issue, at most the project",
  ),
  ...briefFields,
  coordinator: field.text("The seat that assigns and accepts it", { placeholder: "ADDRESS" }),
  assignee: field.text("The seat that does the work", { placeholder: "ADDRESS" }),
  fromFile: field.text(
    "Add the tasks of a checklist, a YAML list, spec-kit, Kiro, task-master or Backlog.md; - is stdin",
    {
      placeholder: "FILE",
    },
  ),
  tag: field.text("Which tag of task-master's file to add", { placeholder: "NAME" }),
  fromIssue: field.integer("Add this GitHub issue as the task issue-N", { min: 1 }),
};

export type AddInput = InputOf<typeof addFields>;
