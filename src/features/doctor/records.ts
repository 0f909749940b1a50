import { basename } from "node:path";
import { listDescriptions } from "../../desk/journal/description.ts";
import { listForgotten } from "../../desk/journal/memory.ts";
import { listNotes } from "../../desk/journal/note.ts";
import { isDesk } from "../../desk/locate.ts";
import { projectFolders } from "../../desk/projects/project.ts";
import { findCheckpoint } from "../../desk/seats/checkpoint.ts";
import { findHandover } from "../../desk/seats/handover.ts";
import { readReviews } from "../../desk/tasks/reviews.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Store } from "../../store/store.ts";
import {
  configurationFaults,
  type Fault,
  faultPlace,
  faultsOf,
  readConflictConcerns,
} from "../status/attention.ts";
import { listConflicts } from "../sync/conflict.ts";
import { listHeadings } from "../workflows/labels/records.ts";
import { type DeskSurvey, type Finding, fault, ok, warning } from "./survey.ts";

const REVIEWS_ENDING = ".reviews.yaml";

export function examineRecords({
  desk,
  projects,
  seats,
  tasks,
  runs,
  jobs,
  threads,
  messages,
}: DeskSurvey): Finding[] {
  if (!isDesk(desk.root)) return [ok(`None yet. The first run makes one at ${desk.root}`)];

  const faults = [
    ...configurationFaults(desk),
    ...[projects, seats, tasks, runs, jobs, threads, ...messages.values()].flatMap(
      (listing) => listing.faults,
    ),
    ...[listNotes, listDescriptions, listForgotten, listHeadings, listConflicts].flatMap(
      (list) => list(desk).faults,
    ),
    ...projectFolders(desk).flatMap((folder) => [
      ...reviewFaults(desk, folder),
      ...seatNoteFaults(desk, folder),
    ]),
  ];
  if (faults.length === 0) return [ok(`${desk.root}: every record is readable`)];

  const remedy = "Correct the file in an editor, or restore it from Git.";
  return faults.map((each) => fault(`${faultPlace(desk, each)}: ${each.message}`, remedy));
}

function reviewFaults(desk: Store, projectFolder: string): Fault[] {
  const names = desk.names(`${projectFolder}/tasks`).filter((name) => name.endsWith(REVIEWS_ENDING));
  return names.flatMap((name) =>
    faultsOf(`${projectFolder}/tasks/${name}`, () =>
      readReviews(desk, basename(projectFolder), basename(name, REVIEWS_ENDING)),
    ),
  );
}

function seatNoteFaults(desk: Store, projectFolder: string): Fault[] {
  return desk.names(`${projectFolder}/seats`).flatMap((local) => {
    const folder = `${projectFolder}/seats/${local}`;
    const address = `${local}@${basename(projectFolder)}`;
    return [
      ...faultsOf(`${folder}/checkpoint.yaml`, () => findCheckpoint(desk, address)),
      ...faultsOf(`${folder}/handover.yaml`, () => findHandover(desk, address)),
    ];
  });
}

/** Commands refuse such names, but an editor or a `git pull` can bring them. */
export function examineLetterCase({ desk }: DeskSurvey): Finding[] {
  const folders = [
    "work",
    ...projectFolders(desk).flatMap((project) => [`${project}/seats`, `${project}/tasks`]),
    "threads",
    ...desk.names("threads").map((thread) => `threads/${thread}`),
  ];
  return folders.flatMap((folder) => clashesIn(desk, folder));
}

function clashesIn(desk: Store, folder: string): Finding[] {
  const firstSpellings = new Map<string, string>();
  return desk.names(folder).flatMap((name) => {
    const rival = firstSpellings.get(foldCase(name));
    if (rival === undefined) {
      firstSpellings.set(foldCase(name), name);
      return [];
    }
    return fault(
      `${rival} and ${name} in ${desk.path(folder)} differ only in letter case.`,
      "Rename one with git mv, and correct what refers to it: on macOS the two would be one file.",
    );
  });
}

export function examineConflicts({ desk }: DeskSurvey): Finding[] {
  return readConflictConcerns(desk).rows.map(({ subject, reason, next }) =>
    warning(`Sync met a conflict in ${subject}. ${reason}`, next),
  );
}
