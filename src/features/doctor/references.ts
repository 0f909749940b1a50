import { existsSync } from "node:fs";
import type { Message } from "../../desk/mail/message.ts";
import { placesIn, threadFile } from "../../desk/mail/paths.ts";
import { followAliases, mainSeat, OPERATOR, parseAddress } from "../../desk/seats/address.ts";
import { misplacement } from "../../desk/seats/roles.ts";
import { readSettings, SETTINGS_FILE } from "../../desk/settings.ts";
import { cyclesAmong } from "../../desk/tasks/dependencies.ts";
import { isFinished, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { faultsOf, readOrNoteFault } from "../status/attention.ts";
import { taskWords } from "../status/task-summary.ts";
import { type DeskSurvey, type Finding, fault, warning } from "./survey.ts";

/** The names of the records on file. An unreadable one counts, since it is reported as that already. */
interface Known {
  projects: Set<string>;
  seats: Set<string>;
  tasks: Set<string>;
  runs: Set<string>;
}

export function examineReferences(survey: DeskSurvey): Finding[] {
  const { desk, projects, seats, tasks, runs, jobs } = survey;
  const known: Known = {
    projects: namesOnFile(projects, ({ project }) => project, /^work\/(.+)\/project\.yaml$/, "$1"),
    seats: namesOnFile(seats, ({ address }) => address, /^work\/(.+)\/seats\/(.+)\/seat\.yaml$/, "$2@$1"),
    tasks: namesOnFile(tasks, taskName, /^work\/(.+)\/tasks\/(.+)\.yaml$/, "$1/$2"),
    runs: namesOnFile(runs, ({ id }) => id, /^jobs\/(.+)\.yaml$/, "$1"),
  };

  const lostProjects = missing(
    [...tasks.rows, ...seats.rows].map(({ project }) => project),
    known.projects,
  );
  const lostRuns = missing(
    jobs.rows.map(({ root }) => root),
    known.runs,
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

function examineTask({ desk }: DeskSurvey, task: TaskRow, known: Known): Finding[] {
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
    ...missing([task.run?.root], known.runs).map((id) =>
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

export function examineCycles({ tasks }: DeskSurvey): Finding[] {
  return cyclesAmong(tasks.rows).map(({ task, shown }) =>
    fault(
      `These tasks wait for each other: ${shown}.`,
      `deskmoot task amend ${taskWords(task)} --depends-on '<the others>'`,
    ),
  );
}

export function examinePlacement({ desk, projects, seats }: DeskSurvey): Finding[] {
  const byName = new Map(projects.rows.map((project) => [project.project, project]));
  return seats.rows.flatMap((seat) => {
    const project = byName.get(seat.project);
    const reason = project && misplacement(project, seat);
    if (!reason) return [];

    const remedy = `Correct its seat.yaml under ${desk.path("work", seat.project, "seats")}, or the project's roles.`;
    return warning(`${seat.address} is unprojected: ${reason}.`, remedy);
  });
}

export function examineAliases({ desk, seats }: DeskSurvey): Finding[] {
  // Settings that cannot be read are reported with the other records.
  const aliases = readOrNoteFault([], SETTINGS_FILE, () => readSettings(desk))?.aliases ?? {};
  const known = new Set([OPERATOR, ...seats.rows.map(({ address }) => address)]);
  const remedy = `Correct the aliases in ${desk.path(SETTINGS_FILE)}.`;

  return Object.keys(aliases).flatMap((alias) => {
    const [flaw] = faultsOf(SETTINGS_FILE, () => parseAddress(followAliases(aliases, alias)));
    if (flaw) return fault(`The alias ${alias} leads nowhere. ${flaw.message}`, remedy);

    const target = followAliases(aliases, alias);
    return known.has(target)
      ? []
      : warning(`The alias ${alias} leads to ${target}, which is no seat.`, remedy);
  });
}

/** Queues are not compared with threads: an entry is written before its message, so it may well lack one. */
export function examineMail({ desk, messages }: DeskSurvey): Finding[] {
  return [...messages].flatMap(([thread, { rows }]) => [
    ...lostThread(desk, thread, rows),
    ...lostOriginals(desk, thread, rows),
  ]);
}

function lostThread(desk: Store, thread: string, messages: Message[]): Finding[] {
  const file = desk.path(threadFile(thread));
  if (messages.length === 0 || existsSync(file)) return [];
  return [warning(`Thread ${thread} has messages, but no record.`, `Restore ${file} from Git.`)];
}

function lostOriginals(desk: Store, thread: string, messages: Message[]): Finding[] {
  const present = new Set(placesIn(desk, thread).map(({ message }) => message));
  return messages
    .filter(({ in_reply_to }) => in_reply_to !== undefined && !present.has(in_reply_to))
    .map(({ id, in_reply_to }) =>
      warning(
        `${id} replies to ${in_reply_to}, which is not in ${thread}.`,
        "Restore that message from Git.",
      ),
    );
}
