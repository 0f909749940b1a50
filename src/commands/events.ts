import { safeField, toTheSecond } from "../base/columns.ts";
import { Refusal } from "../base/refusal.ts";
import { listRuns } from "../engine/records/run.ts";
import { type DeskEvent, followEvents, listEvents } from "../engine/runs/events.ts";
import { warnOfFaults } from "../store/listing.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { noteIfUnused } from "./call/label.ts";
import { projectName } from "./call/open-desk.ts";

const KIND_WIDTH = "attempt_failed".length;

export default defineCommand({
  input: {
    follow: field.flag("Keep printing new events until interrupted", { short: "f" }),
    repo: field.text("Only those of this project, path or owner/repo", { placeholder: "R" }),
    workflow: field.text("Only those with this label", { placeholder: "LABEL" }),
  },
  examples: ["deskmoot events --repo shop", "deskmoot events --follow --workflow team/release-42"],
  details:
    "It prints the events of runs and jobs and the notes of workflows, oldest first. With --json, each " +
    "event is one line.",

  async *stream({ follow, repo, workflow }, context): AsyncIterable<DeskEvent> {
    const desk = await context.desk({ orEmpty: true });
    const project = repo === undefined ? undefined : await requireProjectName(desk, repo, context.cwd);

    if (workflow !== undefined) noteIfUnused(context, workflow, listRuns(desk).rows);

    const filter = { project, workflow };
    const batches = follow ? followEvents(desk, filter, context.signal) : [listEvents(desk, filter)];
    for await (const { rows, faults } of batches) {
      warnOfFaults(context, faults);
      yield* rows;
    }
  },

  text({ at, kind, job, root, workflow, message }, view) {
    const subject = safeField(job ?? root ?? workflow);
    return `${view.dim(toTheSecond(at))}  ${safeField(kind).padEnd(KIND_WIDTH)}  ${subject}  ${safeField(message)}\n`;
  },
});

async function requireProjectName(desk: Store, repo: string, cwd: string): Promise<string> {
  const project = await projectName(desk, repo, cwd);
  if (project) return project;
  throw new Refusal("not-found", `The repository at ${repo} is not a project yet, so it has no events.`, {
    hint: "deskmoot project list",
  });
}
