import type { BriefChange } from "../../desk/tasks/brief.ts";
import { field, type InputOf } from "../call/fields.ts";

export const briefFields = {
  title: field.text("What is to be done, in a few words"),
  doneWhen: field.list("A criterion: something that must be true when the task is done", {
    placeholder: "TEXT",
  }),
  body: field.longText("The full description, which the agents get as their brief"),
  source: field.text("Where the task comes from, such as an issue's address"),
  dependsOn: field.list('Tasks of this project that must finish first; "" for none', {
    placeholder: "ID,...",
  }),
};

export function briefChangeOf(project: string, given: InputOf<typeof briefFields>): BriefChange {
  const { title, body, source, doneWhen, dependsOn } = given;
  // Split here, because an empty value must stay distinct from an absent flag.
  const ids = dependsOn
    .flatMap((list) => list.split(","))
    .map((name) => name.trim())
    .filter(Boolean)
    .map((name) => (name.startsWith(`${project}/`) ? name.slice(project.length + 1) : name));

  return {
    title,
    body,
    source,
    criteria: doneWhen.length > 0 ? doneWhen : undefined,
    dependsOn: dependsOn.length > 0 ? [...new Set(ids)] : undefined,
  };
}
