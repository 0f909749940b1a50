import { isDeepStrictEqual } from "node:util";
import { withGraphLock } from "../../../desk/tasks/dependencies.ts";
import { createTask, findTask, listTasks, type Task } from "../../../desk/tasks/task.ts";
import type { Store } from "../../../store/store.ts";
import { isOpenEntry, requireNoFaults, type TaskList } from "./entry.ts";
import { type EntryMatch, inListOrder, matchEntries, titleKey } from "./match.ts";

/** What became of one entry. `differs` is a task that exists, and whose brief is not the list's. */
export type AdmittedEntry = Pick<Task, "project" | "title"> &
  Partial<Pick<Task, "id" | "status" | "depends_on" | "blocker">> & {
    file?: string;
    line: number;
    outcome: "added" | "exists" | "differs" | "ticked" | "cancelled" | "group" | "checkpoint";
  };

interface Intake {
  project: string;
  coordinator: string;
  /** The list's lasting name, which its tasks keep. */
  source: string;
  /** The list's name in messages. */
  shown: string;
  /** Git ignores the list. */
  withheld?: boolean;
}

/** Adds the tasks that are missing, each after its dependencies, so that a kill leaves a valid Desk. */
export function admitList(desk: Store, intake: Intake, list: TaskList, prepare: () => void): AdmittedEntry[] {
  const { project, source, shown } = intake;

  return withGraphLock(desk, project, () => {
    const { matches, faults } = matchEntries(list.entries, source, listTasks(desk, project).rows, list.ids);
    requireNoFaults(shown, [...list.faults, ...faults]);

    // An unreadable task is in no listing, and refuses here, before anything is written.
    const stored = matches.map(({ id }) => findTask(desk, project, id));
    prepare();
    const admitted = matches.map((match, index) => ({
      entry: match.entry,
      admission: admit(desk, intake, match, stored[index]),
    }));
    return inListOrder(admitted, list.entries).map(({ admission }) => admission);
  });
}

function admit(desk: Store, intake: Intake, match: EntryMatch, stored: Task | undefined): AdmittedEntry {
  const { project } = intake;
  const { file, line, title, isTicked, leftOut = "ticked" } = match.entry;
  if (match.isPart || !isOpenEntry(match.entry)) {
    const outcome = match.isPart ? "exists" : isTicked ? "ticked" : leftOut;
    return { project, id: stored?.id, title, status: stored?.status, file, line, outcome };
  }

  const wanted = taskFor(intake, match);
  const isNew = !stored && createTask(desk, wanted);
  const { id, status, depends_on, blocker } = stored ?? wanted;
  const isSame = isDeepStrictEqual(briefOf(stored ?? wanted), briefOf(wanted));
  const outcome = isNew ? "added" : isSame ? "exists" : "differs";
  return { project, id, title, status, depends_on, blocker, file, line, outcome };
}

function taskFor(
  { project, coordinator, source, withheld }: Intake,
  { id, entry, dependsOn }: EntryMatch,
): Task {
  return {
    project,
    id,
    title: entry.title,
    status: "todo",
    coordinator,
    body: entry.body,
    source,
    withheld,
    blocker: entry.blocker,
    depends_on: dependsOn.length > 0 ? dependsOn : undefined,
    done_when: (entry.criteria.length > 0 ? entry.criteria : [entry.title]).map((text) => ({ text })),
  };
}

function briefOf({ title, body, depends_on, done_when }: Task): unknown {
  return [titleKey(title), body, depends_on?.toSorted() ?? [], done_when.map(({ text }) => titleKey(text))];
}
