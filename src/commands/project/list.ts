import { listProjects } from "../../desk/projects/project.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";

export default defineCommand({
  input: {},
  examples: ["deskmoot project list"],

  async run(_input, context) {
    const { rows, faults } = listProjects(await context.desk({ orEmpty: true }));
    warnOfFaults(context, faults);
    return rows.map((project) => ({ ...project, id: project.project }));
  },

  text(projects, view) {
    const rows = projects.map(({ project, repository }) => [
      view.bold(view.oneLine(project)),
      repository === undefined ? view.dim("no repository") : view.oneLine(repository),
    ]);
    return view.columns(rows) || "No projects.";
  },
});
