import type { LabelStatus, Note } from "../../../desk/journal/note.ts";
import { addNote, DAEMON, listNotes, statusAfter } from "../../../desk/journal/note.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import type { Task } from "../../../desk/tasks/task.ts";
import { updateTask } from "../../../desk/tasks/task.ts";
import type { Store } from "../../../store/store.ts";

/** In the order in which they can happen. */
const TRANSITIONS = ["opened", "ready", "closed", "merged"] as const;
const SET_BY_PEOPLE: (LabelStatus | undefined)[] = ["blocked", "parked", "done", "settled"];

type Transition = (typeof TRANSITIONS)[number];

const WORDS: Record<Transition, string> = {
  opened: "was opened",
  ready: "has green checks",
  closed: "was closed without a merge",
  merged: "was merged",
};

interface PullRequestEvent {
  /** Work without a label has no journal. */
  label: string | undefined;
  number: number;
  transition: Transition;
  url?: string;
}

/** Writes each transition once, and never after a later one. Gives the note if it is new. */
export function notePullRequest(desk: Store, event: PullRequestEvent): Note | undefined {
  const { label, number, transition, url } = event;
  if (label === undefined) return undefined;

  // Two repositories under one label can each have this number, so the address tells them apart.
  const ending = url ? ` ${url}` : "";
  const tagOf = (each: Transition): string => `[auto:pr:${number}:${each}]`;
  const blocking = TRANSITIONS.slice(TRANSITIONS.indexOf(transition)).map(tagOf);

  return desk.locked(`workflows/journal/${label.replace("/", "+")}`, () => {
    const notes = listNotes(desk, label).rows;
    const isPast = notes.some(
      ({ author, body }) =>
        author === DAEMON &&
        blocking.some((tag) => body.startsWith(tag)) &&
        (body.endsWith(ending) || body.endsWith(".")),
    );
    if (isPast) return undefined;

    const advanced = transition === "ready" ? "ready_to_merge" : "active";
    const status = SET_BY_PEOPLE.includes(statusAfter(notes)) ? undefined : advanced;
    const body = `${tagOf(transition)} Pull request #${number} ${WORDS[transition]}.${ending}`;
    return addNote(desk, { workflow: label, author: DAEMON, body, status }, { cause: body });
  });
}

/** Saves the pull request with its task, and tells the journal. A repeat adds nothing. */
export function recordPullRequest(
  desk: Store,
  task: Pick<Task, "project" | "id">,
  pull: TaskPullRequest,
): void {
  const { workflow: label, number, url, state } = pull;
  notePullRequest(desk, { label, number, url, transition: state === "open" ? "opened" : state });
  updateTask(desk, task.project, task.id, (current) => ({ ...current, pull_request: pull }));
}
