import { UsageError } from "../../base/refusal.ts";
import { amendTask } from "../../desk/tasks/brief.ts";
import { withDependencies } from "../../desk/tasks/dependencies.ts";
import { updateTask } from "../../desk/tasks/task.ts";
import { readsIgnoredFile } from "../../integrations/jev/client.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { briefChangeOf, briefFields } from "./brief-fields.ts";

export default defineCommand({
  input: { task: field.task(), ...briefFields },
  details:
    "Replaces the fields that are given. --done-when replaces all criteria, and only those with unchanged words keep their proof.",
  examples: ["deskmoot task amend shop/checkout --depends-on cart,prices"],
  async run({ task, ...given }, context) {
    const brief = briefChangeOf(task.project, given);
    if (Object.values(brief).every((value) => value === undefined)) {
      throw new UsageError("Nothing to amend was given.", {
        hint: "Pass --title, --body, --source, --done-when or --depends-on.",
      });
    }

    const desk = await context.desk();
    const withheld = await readsIgnoredFile(context);
    return withDependencies(desk, task, brief.dependsOn, () =>
      updateTask(desk, task.project, task.id, (current) =>
        amendTask({ ...current, withheld: withheld ?? current.withheld }, brief),
      ),
    );
  },
  text: ({ id }) => `${id}  amended`,
});
