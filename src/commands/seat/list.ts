import { listProjects, readProject } from "../../desk/projects/project.ts";
import { misplacement } from "../../desk/seats/roles.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { project: field.optionalPositional("Only this project's seats") },
  examples: ["deskmoot seat list", "deskmoot seat list shop"],
  details: "With --json, a misplaced seat has the reason in `unprojected`.",

  async run({ project: name }, context) {
    const desk = await context.desk({ orEmpty: true });
    const projects =
      name === undefined ? listProjects(desk) : { rows: [readProject(desk, name)], faults: [] };
    const seats = listSeats(desk, name);
    warnOfFaults(context, [...projects.faults, ...seats.faults]);

    const byName = new Map(projects.rows.map((project) => [project.project, project]));
    return seats.rows.map((seat) => {
      const project = byName.get(seat.project);
      return { ...seat, id: seat.address, unprojected: project && misplacement(project, seat) };
    });
  },

  text(seats, view) {
    const rows = seats.map(({ address, role, branch, worktree, retired, unprojected }) => [
      view.bold(view.oneLine(address)),
      ...[role, branch, worktree].map((cell) => view.oneLine(cell)),
      retired
        ? view.dim("retired")
        : view.yellow(unprojected ? view.oneLine(`unprojected: ${unprojected}`) : ""),
    ]);
    return view.columns(rows) || "No seats.";
  },
});
