import { readTaskDiff } from "../../features/tasks/task-diff.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    task: field.task(),
    stat: field.flag("List the files only"),
    candidate: field.text("Show this candidate's change, by number or agent", { placeholder: "N" }),
  },
  examples: [
    "deskmoot task diff shop/retry-bug",
    "deskmoot task diff shop/retry-bug --stat",
    "deskmoot task diff shop/retry-bug --candidate 2",
  ],
  details: "Work in progress is included: uncommitted edits, and new files that Git does not ignore.",
  run: ({ task, ...shown }, context) => readTaskDiff(context, task, shown),
  text({ files, diff }, view) {
    if (diff === undefined)
      return view.columns(
        files.map((file) => [
          file.status === "renamed" ? `${file.from} → ${file.path}` : file.path,
          ...(file.binary ? ["binary"] : [`+${file.added}`, `-${file.removed}`]),
        ]),
      );
    const painted = diff.replace(/^[-+@].*/gm, (line) =>
      (line[0] === "+" ? view.green : line[0] === "-" ? view.red : view.cyan)(line),
    );
    return painted.replace(/\n$/, "");
  },
});
