import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { JOURNAL } from "../../desk/journal/entries.ts";
import { listNotes, type Note } from "../../desk/journal/note.ts";
import { hasSettled, type Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { type JobRow, listJobs } from "../records/job.ts";
import { agentResultOf, exitOf } from "../records/job-schema.ts";
import { endingOfJob, endingOfRun } from "../records/result.ts";
import { listRuns, type RunRow } from "../records/run.ts";

export interface DeskEvent {
  /** The same at every reading. */
  id: string;
  at: string;
  kind: string;
  message: string;
  workflow: string | null;
  project: string | null;
  root: string | null;
  job: string | null;
}

interface EventFilter {
  project?: string;
  workflow?: string;
}

/** `key` tells it from the other events of its record. */
type Happening = Pick<DeskEvent, "at" | "kind" | "message"> & { key: string; job?: string };

/** Oldest first. They are read off the records, so they cost no write and no crash can lose one. */
export function listEvents(desk: Store, { project, workflow }: EventFilter = {}): Listing<DeskEvent> {
  // Read against the order of writing, so that whatever is seen, its cause is seen too.
  const notes = listNotes(desk, workflow);
  const jobs = listJobs(desk);
  const runs = listRuns(desk);

  const isWanted = (record: RunRow | JobRow): boolean =>
    (project === undefined || record.project === project) &&
    (workflow === undefined || record.workflow === workflow);
  const wantedRuns = runs.rows.filter(isWanted);
  const labels = new Set(wantedRuns.map((run) => run.workflow));

  // The sort is stable, so this is the order within one millisecond.
  const events = [
    ...wantedRuns.flatMap((run) => eventsOf(run, openingsOf(run))),
    ...jobs.rows.filter(isWanted).flatMap((job) => eventsOf(job, lifeOf(job))),
    ...wantedRuns.flatMap((run) => eventsOf(run, turnsOf(run))),
    ...notes.rows.filter((note) => project === undefined || labels.has(note.workflow)).map(noteEvent),
  ];
  return {
    rows: events.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    faults: [...runs.faults, ...jobs.faults, ...notes.faults],
  };
}

function eventsOf(record: RunRow | JobRow, happenings: Happening[]): DeskEvent[] {
  const [root, ownJob] = record.schema === "deskmoot/job/v1" ? [record.root, record.id] : [record.id, null];
  return happenings.map(({ key, at, kind, message, job }) => ({
    id: `${record.id}#${key}`,
    at,
    kind,
    message,
    workflow: record.workflow ?? null,
    project: record.project ?? null,
    root,
    job: job ?? ownJob,
  }));
}

function openingsOf({ created_at, title, answers = [] }: RunRow): Happening[] {
  return [
    { key: "started", at: created_at, kind: "run_started", message: title },
    ...answers.map(({ at, verb, text }, index) => ({
      key: `answer-${index + 1}`,
      at,
      kind: "run_answered",
      message: text || (verb ?? ""),
    })),
  ];
}

function turnsOf(run: RunRow): Happening[] {
  const stated = (run.events ?? []).map(({ id, ...event }) => ({ ...event, key: `event-${id}` }));
  const endings = [...(run.earlier_ends ?? []), endingOfRun(run) ?? []].flat();
  return [
    ...stated,
    ...endings.map(({ at, as, reason }, index) => ({
      key: `end-${index + 1}`,
      at,
      kind: `run_${as}`,
      message: reason ?? run.title,
    })),
  ];
}

function lifeOf(job: JobRow): Happening[] {
  const happenings: Happening[] = [];
  const add = (key: string, at: string, kind: string, detail: string | undefined): void => {
    happenings.push({ key, at, kind, message: detail ? `${job.name}: ${detail}` : job.name });
  };

  add("created", job.created_at, "job_created", job.title === job.name ? undefined : job.title);
  if (job.approved) add("approved", job.approved.at, "job_approved", job.approved.text);
  if (job.claimed) add(`claimed-${job.claimed.at}`, job.claimed.at, "job_claimed", job.claimed.by);

  for (const [index, { agent, started_at, ended_at, failure }] of job.attempts.entries()) {
    const key = `attempt-${index + 1}`;
    add(key, started_at, "job_started", `attempt ${index + 1}${agent ? ` by ${agent}` : ""}`);
    if (failure && ended_at) add(`${key}-failed`, ended_at, "attempt_failed", failure.message);
  }

  const endings = [...(job.earlier_ends ?? []), endingOfJob(job) ?? []].flat();
  for (const [index, { at, as, reason }] of endings.entries()) {
    add(`end-${index + 1}`, at, `job_${as}`, as === "done" ? verdictOf(job) : reason);
  }
  return happenings;
}

// A red check and a returned review are both `done`.
function verdictOf(job: JobRow): string | undefined {
  const status = exitOf(job)?.exit_status;
  if (status) return `exited ${status}`;
  return [agentResultOf(job)?.decision, job.result?.summary].filter(Boolean).join(". ");
}

function noteEvent({ id, created_at, workflow, author, body }: Note): DeskEvent {
  const message = author ? `${author}: ${body}` : body;
  return { id, at: created_at, kind: "note", message, workflow, project: null, root: null, job: null };
}

const SHORTEST_PAUSE_MS = 200;

/** On a large Desk the pauses grow, to so many times what a glance or a reading costs. */
const PAUSE_PER_GLANCE = 50;
const PAUSE_PER_READING = 2;

/** All events so far, then each new one and each new fault once, until `signal` aborts. */
export async function* followEvents(
  desk: Store,
  filter: EventFilter,
  signal: AbortSignal,
): AsyncGenerator<Listing<DeskEvent>> {
  // By id and not by time, since a record can arrive late, from a slow writer or another machine.
  const shown = new Set<string>();
  const isNew = (id: string): boolean => !shown.has(id) && Boolean(shown.add(id));
  let lastStamp: string | undefined;

  while (!signal.aborted) {
    // Taken before the reading, so that a write during it shows at the next glance.
    const [stamp, glanceMs] = costed(() => stampOfRecords(desk));
    let pauseMs = glanceMs * PAUSE_PER_GLANCE;

    if (stamp === undefined || stamp !== lastStamp) {
      const [{ rows, faults }, readingMs] = costed(() => listEvents(desk, filter));
      yield { rows: rows.filter(({ id }) => isNew(id)), faults: faults.filter(({ file }) => isNew(file)) };
      pauseMs = Math.max(pauseMs, readingMs * PAUSE_PER_READING);
    }

    lastStamp = stamp;
    await sleep(Math.max(pauseMs, SHORTEST_PAUSE_MS), undefined, { signal }).catch(() => {});
  }
}

/** Each write puts a new file in place, which its folder shows. Undefined while a change is too fresh to tell. */
function stampOfRecords(desk: Store): string | undefined {
  const startedAt = Date.now();
  const folders = ["jobs", JOURNAL].flatMap((top) => [
    top,
    ...desk.names(top).flatMap((name) => (name.endsWith(".yaml") ? [] : [`${top}/${name}`])),
  ]);

  const stats = folders.map((folder) => statSync(desk.path(folder), { throwIfNoEntry: false }));
  if (stats.some((each) => each && !hasSettled(each, startedAt))) return undefined;
  return stats.map((each) => each?.ctimeMs).join();
}

/** In processor time, which a busy or sleeping machine does not inflate. */
function costed<R>(work: () => R): [result: R, milliseconds: number] {
  const before = process.cpuUsage();
  const result = work();
  const { user, system } = process.cpuUsage(before);
  return [result, (user + system) / 1000];
}
