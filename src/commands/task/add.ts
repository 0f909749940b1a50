import { UsageError } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { AddedEntry } from "../../features/backlog/add-list.ts";
import { defineCommand } from "../call/command.ts";
import { field, type InputOf } from "../call/fields.ts";
import { toTaskName } from "../call/input.ts";
import { briefChangeOf, briefFields } from "./brief-fields.ts";

const SINGLE_TASK = {
  hint: `Give an id, a title and a criterion, as in: deskmoot task add cart --title "Add a cart" --done-when "The tests pass"`,
};

const input = {
  task: field.rest(
    "An id of your choice, or project/id. With --from-file or --from-issue, give only the project, or nothing",
  ),
  ...briefFields,
  coordinator: field.text("The seat that assigns and accepts it; by default the main one", {
    placeholder: "ADDRESS",
  }),
  assignee: field.text("The seat that does the work", { placeholder: "ADDRESS" }),
  fromFile: field.text(
    "Add the tasks of a checklist, a YAML list, spec-kit, Kiro, task-master or Backlog.md; - is stdin",
    { placeholder: "FILE" },
  ),
  tag: field.text("With a task-master file, the tag whose tasks are added", { placeholder: "NAME" }),
  fromIssue: field.integer("Add this GitHub issue as the task issue-N", { min: 1 }),
};

export default defineCommand({
  input,
  details:
    "A single task needs an id, --title and --done-when. It belongs to the repository that you are in, " +
    "unless you name a project. With --from-file, a task that has no criterion gets its title as one, " +
    "and repeating the command adds no task twice.",
  examples: [
    "deskmoot task add cart --title 'Add a cart' --done-when 'The tests pass'",
    "deskmoot task add --from-file TODO.md",
    "deskmoot task add --from-issue 17",
  ],
  async run(input, context): Promise<Task | AddedEntry[]> {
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
      const { addFromFile } = await import("../../features/backlog/add-list.ts");
      return addFromFile(input.fromFile, input, context);
    }

    const { task, title, doneWhen, coordinator, assignee } = input;
    if (task.length === 0) throw new UsageError("Missing <task>, the new task's id.", SINGLE_TASK);
    const typed = task.join("/");
    const given = /^[^/]+$/.test(typed) ? typed : toTaskName(typed);
    if (title === undefined) throw new UsageError("Missing --title.", SINGLE_TASK);
    if (doneWhen.length === 0) throw new UsageError("Missing --done-when.", SINGLE_TASK);

    const { addTask, nameInRepository } = await import("../../features/backlog/add-task.ts");
    const name = typeof given === "string" ? await nameInRepository(given, context) : given;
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
    const next = view.hint(
      commandLine("deskmoot", "run", "--ready", ...(added[0] ? ["--repo", added[0].project] : [])),
    );
    return `${view.columns(rows)}\n\nAdded ${count} of ${added.length}. Run them: ${next}`;
  },
});

function requireNoBrief({ title, body, assignee, doneWhen, dependsOn }: InputOf<typeof input>): void {
  const flags = { title, body, assignee, "done-when": doneWhen[0], "depends-on": dependsOn[0] };
  const [given] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (given) throw new UsageError(`--${given} is for a single task, and does not go with --from-file.`);
}
