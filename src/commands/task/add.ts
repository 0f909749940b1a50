import { UsageError } from "../../base/refusal.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { AdmittedEntry } from "../../features/backlog/intake/admit.ts";
import { defineCommand } from "../call/command.ts";
import { field, type InputOf, type TaskName } from "../call/fields.ts";
import { convert } from "../call/input.ts";
import { briefChangeOf, briefFields } from "./brief-fields.ts";

const input = {
  task: field.rest(
    "<project> <task>, or <project>/<task>. With --from-file or --from-issue, at most the project",
  ),
  ...briefFields,
  coordinator: field.text("The seat that assigns and accepts it", { placeholder: "ADDRESS" }),
  assignee: field.text("The seat that does the work", { placeholder: "ADDRESS" }),
  fromFile: field.text(
    "Add the tasks of a checklist, a YAML list, spec-kit, Kiro, task-master or Backlog.md; - is stdin",
    { placeholder: "FILE" },
  ),
  tag: field.text("Which tag of task-master's file to add", { placeholder: "NAME" }),
  fromIssue: field.integer("Add this GitHub issue as the task issue-N", { min: 1 }),
};

export default defineCommand({
  input,
  details:
    "One task needs --title, --done-when and --coordinator. With --from-file the project defaults to the repository around you, the coordinator to its main seat and a task's criterion to its title, and a repeat adds nothing twice.",
  examples: [
    "deskmoot task add shop/cart --title 'Add a cart' --coordinator main@shop --done-when 'The tests pass'",
    "deskmoot task add --from-file TODO.md",
    "deskmoot task add --from-issue 17",
  ],
  async run(input, context): Promise<Task | AdmittedEntry[]> {
    if (input.tag !== undefined && input.fromFile === undefined)
      throw new UsageError("--tag goes with --from-file.");
    if (input.fromIssue !== undefined) {
      const misfit = (input.fromFile && "--from-file") || (input.assignee && "--assignee");
      if (misfit) throw new UsageError(`${misfit} does not go with --from-issue.`);

      const { addFromIssue } = await import("../../integrations/github/issue-intake.ts");
      return addFromIssue(
        input.fromIssue,
        { ...input, briefIn: (project) => briefChangeOf(project, input) },
        context,
      );
    }
    if (input.fromFile !== undefined) {
      requireNoBrief(input);
      const { addFromFile } = await import("../../features/backlog/add-tasks.ts");
      return addFromFile(input.fromFile, input, context);
    }

    const { task, title, doneWhen, coordinator, assignee } = input;
    if (task.length === 0) throw new UsageError("Missing <project> <task>.");
    const name = convert([task.join("/")], field.task(), "task") as TaskName;
    if (title === undefined) throw new UsageError("Missing --title.");
    if (doneWhen.length === 0) throw new UsageError("Missing --done-when.");
    if (coordinator === undefined) throw new UsageError("Missing --coordinator.");

    const { addTask } = await import("../../features/backlog/add-tasks.ts");
    return addTask(name, briefChangeOf(name.project, input), { coordinator, assignee }, context);
  },
  text(added, view) {
    if (!Array.isArray(added)) return added.id;

    const count = added.filter(({ outcome }) => outcome === "added").length;
    const rows = added.map(({ outcome, id, title, depends_on, blocker }) => {
      const waits = [
        depends_on?.length ? `after ${depends_on.join(", ")}` : [],
        blocker ? "blocked" : [],
      ].flat();
      return [outcome, id ?? "", waits.length > 0 ? `${title} [${waits.join("; ")}]` : title];
    });
    return `${view.columns(rows)}\n\nAdded ${count} of ${added.length}. Run them: deskmoot run --ready`;
  },
});

function requireNoBrief({ title, body, assignee, doneWhen, dependsOn }: InputOf<typeof input>): void {
  const flags = { title, body, assignee, "done-when": doneWhen[0], "depends-on": dependsOn[0] };
  const [given] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (given) throw new UsageError(`--${given} is for a single task, and does not go with --from-file.`);
}
