import { UsageError } from "../../base/refusal.ts";
import { amendBrief } from "../../features/run/amend.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { briefChangeOf, briefFields } from "./brief-fields.ts";

export default defineCommand({
  input: { task: field.task(), ...briefFields },
  details:
    "It replaces only the fields that you give. --done-when replaces all criteria, and a criterion " +
    "keeps its proof only if its words are unchanged. If the task is being run, its driver and reviewer " +
    "get the new brief.",
  examples: ["deskmoot task amend shop/checkout --depends-on cart,prices"],
  async run({ task, ...given }, context) {
    const brief = briefChangeOf(task.project, given);
    if (Object.values(brief).every((value) => value === undefined)) {
      throw new UsageError("Nothing to amend was given.", {
        hint: "Pass --title, --body, --source, --done-when or --depends-on.",
      });
    }

    return amendBrief(context, task, brief);
  },
  text: ({ id, steered }) => `${id}  amended${steered ? `\nRun ${steered} goes on with the new brief.` : ""}`,
});
