import { existsSync, statSync } from "node:fs";
import * as v from "valibot";
import { compareText } from "../../base/collections.ts";
import { now, randomHex, requireName } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { DurationSchema, parseDuration } from "../../base/time.ts";
import { DollarsSchema } from "../../desk/settings.ts";
import type { RunOnTask } from "../../desk/tasks/changes.ts";
import type { Listing } from "../../store/listing.ts";
import { machineId } from "../../store/machine.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { oweEvent, postRun, unpostRun } from "./markers.ts";
import { EarlierEndsSchema, endingOfRun, keepingEnd } from "./result.ts";

/** Flows are replayed, so a run keeps to the steps of the release that began it. */
const FLOW_VERSION = 2;

const texts = v.array(v.string());

/** The repository that a run's jobs work on, and how its worktrees are made ready. */
const SiteSchema = v.looseObject({
  repository: v.string(),
  /** The checkout that the run was started from, which may be a linked worktree of `repository`. */
  checkout: v.string(),
  worktrees: v.string(),
  /** Where the project lies in the repository, if not at its top. Setup, checks and teardown run there. */
  folder: v.optional(v.string()),
  copy: texts,
  /** `copy` is the repository's word and not the user's, so it brings in nothing from outside the checkout. */
  shared_copy: v.optional(v.boolean()),
  setup: texts,
  teardown: texts,
  /** A change from a fork. Every job gets `base` checked out, and the change only as text. */
  quarantine: v.optional(v.object({ base: v.string(), head: v.string() })),
});

const EndSchema = v.looseObject({
  outcome: v.picklist(["ready", "merged", "done", "failed", "paused"]),
  reason: v.optional(v.string()),
  hint: v.optional(v.string()),
  /** Names the point of the flow that a person's answer continues from. */
  question: v.optional(v.string()),
  needs_answer: v.optional(v.boolean()),
  /** How long the pause waits for a person. */
  ttl: v.optional(DurationSchema),
  /** Never stored: a reader works it out from `ttl`. */
  expired: v.optional(v.boolean()),
  /** When a person gave the run up, and how its task stood then. */
  aborted: v.optional(v.looseObject({ at: v.string(), task_status: v.optional(v.string()) })),
});

/** Something that happened and that no other field records. `id` is unique in its run. */
const EventSchema = v.looseObject({
  id: v.string(),
  kind: v.string(),
  at: v.string(),
  message: v.string(),
  job: v.optional(v.string()),
});

const VERBS = ["retry", "continue", "abort", "answer"] as const;

/** What a person said to a pause. */
const AnswerSchema = v.looseObject({
  question: v.string(),
  verb: v.optional(v.picklist(VERBS)),
  text: v.string(),
  at: v.string(),
});

/** What a person said to the driver while the run was at work. */
const SteeringSchema = v.looseObject({
  id: v.string(),
  text: v.string(),
  at: v.string(),
  /** The task's new brief, if the words tell of an amendment. */
  amended: v.optional(v.looseObject({ criteria: texts })),
});

const RunSchema = v.looseObject({
  schema: v.literal("deskmoot/root/v1"),
  id: v.string(),
  flow: v.string(),
  /** The `FLOW_VERSION` of the release that began it. Absent for the first. */
  flow_version: v.optional(v.number()),
  title: v.string(),
  machine: v.string(),
  workflow: v.optional(v.string()),
  /** Describes its label, until a person does. */
  description: v.optional(v.string()),
  project: v.optional(v.string()),
  task: v.optional(v.string()),
  /** The job of a backlog that runs it. */
  parent: v.optional(v.string()),
  /** The most jobs that run at once. */
  parallel: v.optional(v.number()),
  /** The fleet that its jobs go to: the queue's URL without its password. */
  queue: v.optional(v.string()),
  /** Its jobs are left to the board's workers. */
  board: v.optional(v.boolean()),
  /** It records work that is done outside Deskmoot. */
  outside: v.optional(v.boolean()),
  /** In dollars. No agent starts an attempt once the reported cost has reached it. A tree has its own bounds. */
  max_cost: v.optional(DollarsSchema),
  /** When a person told its tree to delegate no more. */
  killed: v.optional(v.string()),
  created_at: v.string(),
  ended_at: v.optional(v.string()),
  /** Absent while the run is open. */
  end: v.optional(EndSchema),
  earlier_ends: EarlierEndsSchema,
  events: v.optional(v.array(EventSchema)),
  answers: v.optional(v.array(AnswerSchema)),
  /** Oldest first. A job's `heard` says which of them its agent has had. */
  steering: v.optional(v.array(SteeringSchema)),
  /** The job that last set out to land the work. While it does, the run takes no `steering`. */
  closed_by: v.optional(v.string()),
  site: v.optional(SiteSchema),
  /** Only the flow knows their shape. */
  options: v.record(v.string(), v.unknown()),
});

export type Run = v.InferOutput<typeof RunSchema>;
export type Site = v.InferOutput<typeof SiteSchema>;
export type End = v.InferOutput<typeof EndSchema>;
export type RunEvent = Pick<v.InferOutput<typeof EventSchema>, "id" | "kind" | "message" | "job">;
export type Steering = v.InferOutput<typeof SteeringSchema>;
export type Verb = (typeof VERBS)[number];
export type RunSpec = Pick<
  Run,
  | "id"
  | "flow"
  | "title"
  | "workflow"
  | "description"
  | "project"
  | "task"
  | "parent"
  | "parallel"
  | "max_cost"
  | "board"
  | "outside"
  | "site"
  | "options"
>;
export type RunRow = { [Field in keyof Run as Exclude<Field, "site" | "options">]: Run[Field] };

const RUN: RecordKind<Run> = { noun: "run", schema: RunSchema };

function runFile(id: string): string {
  return `jobs/${requireName("run id", id)}.yaml`;
}

export function newRunId(): string {
  return `run-${randomHex(8)}`;
}

/** Held by the one runner that plans this run. */
export function runLockFile(desk: Store, id: string): string {
  return desk.local("runners", `${id}.lock`);
}

export function createRun(desk: Store, spec: RunSpec): Run {
  const run: Run = {
    schema: "deskmoot/root/v1",
    flow_version: FLOW_VERSION,
    machine: machineId(desk),
    created_at: now(),
    ...spec,
  };
  const file = runFile(run.id);
  if (!desk.locked(file, () => desk.create(RUN, file, posted(desk, run)))) {
    throw new Refusal("exists", `A run ${run.id} exists already.`, { hint: "Repeat the command." });
  }
  return run;
}

export function runExists(desk: Store, id: string): boolean {
  return existsSync(desk.path(runFile(id)));
}

export function findRun(desk: Store, id: string): Run | undefined {
  const run = desk.find(RUN, runFile(id));
  return run && withExpiry(run);
}

export function readRun(desk: Store, id: string): Run {
  return findRun(desk, id) ?? refuseUnknownRun(id);
}

/** Changes whenever the run's file does. */
export function runStamp(desk: Store, id: string): string {
  const stats = statSync(desk.path(runFile(id)), { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

export function updateRun(desk: Store, id: string, change: (run: Run) => Run): Run {
  return desk.update(RUN, runFile(id), (run) =>
    posted(desk, keepingEnd(run ?? refuseUnknownRun(id), change, endingOfRun)),
  );
}

/** Holds the record's lock across several synchronous steps, which may update it. */
export function withRunLock<R>(desk: Store, id: string, work: () => R): R {
  return desk.locked(runFile(id), work);
}

function posted(desk: Store, run: Run): Run {
  if (isOnBoard(run)) postRun(desk, run.id);
  return run;
}

export function isOnBoard(run: Run | undefined): run is Run {
  return run?.board === true && !run.end;
}

/** Takes a run's posting down, unless it is open. */
export function unpostIfOver(desk: Store, id: string): void {
  desk.locked(runFile(id), () => {
    if (!isOnBoard(findRun(desk, id))) unpostRun(desk, id);
  });
}

/** The first ending wins, so a runner cannot undo a cancel. */
export function endRun(desk: Store, id: string, end: End): Run {
  return updateRun(desk, id, (run) => {
    if (run.end) return run;

    const ended = { ...run, ended_at: now(), end };
    if (!run.outside) oweEvent(desk, ended);
    return ended;
  });
}

/** Oldest first: all runs, or `some`, through an index of their own. */
export function listRuns(desk: Store, some?: { ids: string[]; index: string }): Listing<RunRow> {
  const files = (some?.ids ?? desk.ids("jobs")).map((id) => `jobs/${id}.yaml`);
  const listing = desk.list(RUN, some?.index ?? "roots", files, (run): RunRow => {
    const { site: _site, options: _options, ...row } = run;
    return row;
  });
  listing.rows.sort((a, b) => compareText(a.created_at, b.created_at));
  return { ...listing, rows: listing.rows.map(withExpiry) };
}

export function requireSite(run: Run): Site {
  if (run.site) return run.site;
  throw new Refusal("no-repository", `Run ${run.id} has no repository to work on.`, {
    hint: "Start it inside a Git repository, or pass --repo.",
  });
}

export function requireTask({ id: runId, project, task: id }: Run): RunOnTask {
  if (project !== undefined && id !== undefined) return { project, id, runId };
  throw incompleteRun({ id: runId }, "task");
}

/** For a record that an edit has left without what its flow needs. */
export function incompleteRun({ id }: Pick<Run, "id">, lack: string): Refusal {
  return new Refusal("invalid-record", `Run ${id} names no ${lack}.`, {
    hint: `Restore ${runFile(id)} in the Desk from Git, or start the run anew.`,
  });
}

function refuseUnknownRun(id: string): never {
  throw new Refusal("not-found", `There is no run ${id}.`, { hint: "deskmoot job list" });
}

/** Once for its `id`, however often it is given. */
export function recordEvent(desk: Store, id: string, event: RunEvent): void {
  updateRun(desk, id, (run) => {
    const { events = [] } = run;
    const isKnown = events.some((each) => each.id === event.id);
    return isKnown ? run : { ...run, events: [...events, { ...event, at: now() }] };
  });
}

interface Pausable {
  id: string;
  ended_at?: string;
  end?: { outcome: string; reason?: string; ttl?: string };
}

/** No process waits beside a pause, so whoever reads one looks at the clock. Once expired, it asks nothing. */
function withExpiry<Run extends Pausable>(run: Run): Run {
  const { id, end, ended_at } = run;
  if (end?.outcome !== "paused" || end.ttl === undefined || ended_at === undefined) return run;
  if (Date.now() - Date.parse(ended_at) <= parseDuration(end.ttl)) return run;

  const reason = `Expired: nobody answered within ${end.ttl}, so it only remains to sum up.\n${end.reason}`;
  const hint = `deskmoot resume ${id}`;
  return { ...run, end: { ...end, expired: true, needs_answer: undefined, reason, hint } };
}

type Owned = Pick<Run, "id" | "machine">;

/** Its processes, worktrees and sessions are on another machine. */
export function isForeign(desk: Store, run: Owned): boolean {
  return run.machine !== machineId(desk);
}

/** `command` is the one that takes `--take-over`. */
export function belongsElsewhere({ id, machine }: Owned, command = `resume ${id}`): Refusal {
  return new Refusal("elsewhere", `Run ${id} belongs to another machine (${machine}).`, {
    hint: `Do this there, and sync. If that machine is gone for good: deskmoot ${command} --take-over`,
  });
}

export function requireOwn(desk: Store, run: Owned): void {
  if (isForeign(desk, run)) throw belongsElsewhere(run);
}
