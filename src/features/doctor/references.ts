import { mainSeat, OPERATOR } from "../../desk/seats/address.ts";
import { isFinished, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { Listing } from "../../store/listing.ts";
import { type Finding, fault, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

/** The names of the records on file. An unreadable one counts, since it is reported as that already. */
interface Known {
  projects: Set<string>;
  seats: Set<string>;
  tasks: Set<string>;
  roots: Set<string>;
}

export function examineReferences(survey: Survey): Finding[] {
  const { desk, projects, seats, tasks, runs, jobs } = survey;
  const known: Known = {
    projects: namesOnFile(projects, ({ project }) => project, /^work\/(.+)\/project\.yaml$/, "$1"),
    seats: namesOnFile(seats, ({ address }) => address, /^work\/(.+)\/seats\/(.+)\/seat\.yaml$/, "$2@$1"),
    tasks: namesOnFile(tasks, taskName, /^work\/(.+)\/tasks\/(.+)\.yaml$/, "$1/$2"),
    roots: namesOnFile(runs, ({ id }) => id, /^jobs\/(.+)\.yaml$/, "$1"),
  };

  const lostProjects = missing(
    [...tasks.rows, ...seats.rows].map(({ project }) => project),
    known.projects,
  );
  const lostRuns = missing(
    jobs.rows.map(({ root }) => root),
    known.roots,
  );
  return [
    ...lostProjects.map((name) =>
      fault(
        `Project ${name} has tasks or seats, but no record.`,
        `Restore ${desk.path("work", name, "project.yaml")} from Git.`,
      ),
    ),
    ...lostRuns.map((id) =>
      warning(
        `Run ${id} has jobs, but no record.`,
        `Restore ${desk.path("jobs", `${id}.yaml`)} from Git, or delete the folder of that name.`,
      ),
    ),
    ...tasks.rows.filter((task) => !isFinished(task)).flatMap((task) => examineTask(survey, task, known)),
  ];
}

function examineTask({ desk }: Survey, task: TaskRow, known: Known): Finding[] {
  const dependencies = (task.depends_on ?? []).map((id) => taskName({ project: task.project, id }));
  // These two can act without a record.
  const seats = [task.coordinator, task.assignee].filter(
    (seat) => seat !== OPERATOR && seat !== mainSeat(task.project),
  );

  const file = desk.path("work", task.project, "tasks", `${task.id}.yaml`);
  const remedy = `Restore that record from Git, or correct ${file}.`;
  const names = (what: string): string => `Task ${taskName(task)} ${what}, which does not exist.`;
  return [
    ...missing(dependencies, known.tasks).map((name) => fault(names(`depends on ${name}`), remedy)),
    ...missing(seats, known.seats).map((seat) => warning(names(`names the seat ${seat}`), remedy)),
    ...missing([task.run?.root], known.roots).map((id) =>
      warning(names(`names the run ${id}`), `deskmoot run --task ${taskName(task)}`),
    ),
  ];
}

function namesOnFile<Row>(
  listing: Listing<Row>,
  nameOf: (row: Row) => string,
  path: RegExp,
  name: string,
): Set<string> {
  return new Set([
    ...listing.rows.map(nameOf),
    ...listing.faults.map(({ file }) => file.replace(path, name)),
  ]);
}

function missing(names: (string | undefined)[], known: Set<string>): string[] {
  return [...new Set(names)].flatMap((name) => (name === undefined || known.has(name) ? [] : [name]));
}
