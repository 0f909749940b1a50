import { facts, section, sections } from "../../base/view.ts";
import { readProjectStatus } from "../../features/status/desk-status.ts";
import { countsText, overviewText } from "../../features/status/overview-text.ts";
import { seatsSection, tasksSection, threadsSection } from "../../features/status/records-text.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: {
    project: field.positional("The project's name"),
    all: field.flag("Show every list in full, and add retired seats and every task and thread"),
  },
  examples: ["deskmoot status project shop"],

  run: async ({ project, all }, context) =>
    readProjectStatus(await context.desk(), project, { all }, context.env),

  text(status, view, { all }) {
    const { project, seats, unprojected, records, counts } = status;
    const places = facts(
      { repository: project.repository ?? "none", worktrees: project.worktree_root },
      view,
    );
    return sections([
      overviewText(status, view, all),
      section("Unprojected", view.columns(unprojected.map(({ seat, reason }) => [seat, reason])), view),
      section(`Project ${project.project}`, places, view),
      seatsSection(seats, view),
      tasksSection("Tasks", records?.tasks ?? [], view),
      threadsSection(records?.threads ?? [], view),
      countsText(counts),
    ]);
  },
});
