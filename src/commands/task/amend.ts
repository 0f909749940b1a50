import { UsageError } from "../../base/refusal.ts";
import { amendAndSteer } from "../../features/run/steer.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { briefChangeOf, briefFields } from "./brief-fields.ts";

export default defineCommand({
  input: { task: field.task(), ...briefFields },
  details:
    "Replaces the fields that are given. --done-when replaces all criteria, and only those with unchanged words keep their proof. If the task is being run, its driver and reviewer get the new brief.",
  examples: ["deskmoot task amend shop/checkout --depends-on cart,prices"],
  async run({ task, ...given }, context) {
    const brief = briefChangeOf(task.project, given);
    if (Object.values(brief).every((value) => value === undefined)) {
      throw new UsageError("Nothing to amend was given.", {
        hint: "Pass --title, --body, --source, --done-when or --depends-on.",
      });
    }

    return amendAndSteer(context, task, brief);
  },
  text: ({ id, steered }) => `${id}  amended${steered ? `\nRun ${steered} goes on with the new brief.` : ""}`,
});
