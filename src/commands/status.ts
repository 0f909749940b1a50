import { section, sections } from "../base/view.ts";
import { readDeskStatus } from "../features/status/desk-status.ts";
import { countsText, overviewText } from "../features/status/overview-text.ts";
import { queueSection, readQueues } from "../features/status/queues.ts";
import { seatsSection, tasksSection, threadsSection } from "../features/status/records-text.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";

const FIRST_STEPS = `Nothing here yet. In a Git repository, start with:
  deskmoot run "Fix the retry bug" --check "npm test"
To see which agents can work here:
  deskmoot doctor`;

export default defineCommand({
  input: { all: field.flag("Show every list in full, and everything else that is on record") },
  examples: ["deskmoot status", "deskmoot status --all", "deskmoot status --json"],
  details:
    "It first lists what needs attention, each with the command to run next: stopped runs, branches " +
    "that are ready to land, tasks that are blocked, in review, waiting or unassigned, requests that " +
    "nobody has answered, and unreadable files. It then lists what is running, what has begun and what " +
    "is ready to start, and the order in which tasks wait to land.",

  async run(input, context) {
    const desk = await context.desk({ orEmpty: true });
    const status = await readDeskStatus(desk, input, context.env);
    return { ...status, queues: await readQueues(desk, status.running) };
  },

  text(status, view, { all }) {
    const { attention, counts, records } = status;
    const hasRecords = counts.runs + counts.projects + Object.keys(counts.tasks).length > 0;
    if (attention.length === 0 && !hasRecords) return view.hint(FIRST_STEPS);

    const projects = records?.projects.map(({ project, repository }) => [project, repository ?? ""]) ?? [];
    return sections([
      overviewText(status, view, all),
      ...(status.queues ?? []).map((queue) => queueSection(queue, view)),
      section("Projects", view.columns(projects), view),
      seatsSection(records?.seats ?? [], view),
      tasksSection("Tasks", records?.tasks ?? [], view),
      threadsSection(records?.threads ?? [], view),
      `${view.hint(countsText(counts))} Projects: ${counts.projects}.`,
    ]);
  },
});
