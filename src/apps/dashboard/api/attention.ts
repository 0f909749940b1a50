import { compareText } from "../../../base/collections.ts";
import { unlessRefused } from "../../../base/refusal.ts";
import { shellWord } from "../../../base/shell-word.ts";
import { cut } from "../../../base/wording.ts";
import { allPlaces } from "../../../desk/mail/paths.ts";
import { listSeats, type Seat } from "../../../desk/seats/seat.ts";
import { findTask, isFinished } from "../../../desk/tasks/task.ts";
import { listJobs } from "../../../engine/records/job.ts";
import { listRuns, type RunRow } from "../../../engine/records/run.ts";
import { totalUsage } from "../../../engine/records/usage.ts";
import { runStandingOf } from "../../../features/history/run-standing.ts";
import { findObservation, isStale } from "../../../features/live-seats/pi-observation.ts";
import type { Concern } from "../../../features/status/attention.ts";
import { readDeskStatus } from "../../../features/status/desk-status.ts";
import type { RunUnderWay } from "../../../features/status/overview.ts";
import { readQueues } from "../../../features/status/queues.ts";
import type { Store } from "../../../store/store.ts";
import { defineQuery, matcher, pageOf, param, type Scope } from "./query.ts";

const PAGE_SIZE = 20;
const MOST_RUNNING = 12;
const MOST_FINISHED = 5;
const LONGEST_REASON = 2000;

type AnyConcern = Concern | StaleSeat;

/** First what one word from a person moves on. */
const GROUPS = ["paused", "ready", "failed", "blocked", "mail", "other"] as const;
export type Group = (typeof GROUPS)[number];

const GROUP_OF: Record<AnyConcern["kind"], Group> = {
  conflict: "blocked",
  paused: "paused",
  failed: "failed",
  interrupted: "failed",
  ready: "ready",
  unmerged: "ready",
  shut: "blocked",
  review: "ready",
  blocked: "blocked",
  "seat-blocked": "blocked",
  "seat-unverified": "blocked",
  stale: "blocked",
  "mail-waiting": "mail",
  owed: "mail",
  waiting: "other",
  unassigned: "other",
  unreadable: "other",
};

export const count = defineQuery({
  run: async (_input, scope) => ({ concerns: (await readConcerns(scope)).concerns.length }),
});

/** Enough of each concern for a notification. */
export const waiting = defineQuery({
  run: async (_input, scope) =>
    (await readConcerns(scope)).concerns.map(({ kind, subject, run, title, reason }) => ({
      key: `${kind} ${subject} ${run}`,
      title: title ?? subject,
      reason: cut(reason ?? "", 200),
    })),
});

export const overview = defineQuery({
  input: { group: param.choice(GROUPS), q: param.text(), page: param.integer(1) },

  async run({ group, q, page }, scope) {
    const { desk } = scope;
    const { status, concerns } = await readConcerns(scope);
    const runs = listRuns(desk).rows;

    const groups = GROUPS.map((name) => ({
      name,
      concerns: concerns.filter(({ kind }) => GROUP_OF[kind] === name),
    }));
    const wanted = groups.flatMap((each) => (group && each.name !== group ? [] : each.concerns));
    const matches = matcher(q);
    const found = wanted.filter(({ subject, title, reason, run }) => matches([subject, title, reason, run]));
    const shown = pageOf(found, page, PAGE_SIZE);
    const running = [
      ...status.running,
      ...runs.filter(({ outside, end }) => outside && !end).map(outsideRun),
    ];

    return {
      concerns: concerns.length,
      groups: groups.map(({ name, concerns }) => ({ name, count: concerns.length })),
      ...shown,
      rows: shown.rows.map(detailer(desk, runs)),
      running: { total: running.length, runs: running.slice(0, MOST_RUNNING) },
      queues: (await readQueues(desk, status.running)) ?? [],
      finished: await lastFinished(scope, runs),
      counts: status.counts,
    };
  },
});

async function readConcerns({ desk, context }: Scope) {
  const status = await readDeskStatus(desk, { all: false }, context.env);
  const concerns: AnyConcern[] = [...status.attention.filter(({ backlog }) => !backlog), ...staleSeats(desk)];
  return { status, concerns };
}

/** What only the concerns on show are worth reading. */
function detailer(desk: Store, runs: RunRow[]) {
  let places: ReturnType<typeof allPlaces> | undefined;
  const threadOf = (id: string): string | undefined => {
    places ??= allPlaces(desk);
    return places.find(({ message }) => message === id)?.thread;
  };

  return (concern: AnyConcern) => {
    const run = concern.run ? runs.findLast(({ id }) => id === concern.run) : undefined;
    return {
      ...concern,
      reason: concern.reason && cut(concern.reason, LONGEST_REASON),
      since: concern.kind === "stale" ? concern.since : run?.ended_at,
      workflow: run?.workflow,
      usage: run && totalUsage(listJobs(desk, run.id).rows),
      thread: concern.kind === "owed" ? threadOf(concern.subject) : undefined,
    };
  };
}

function outsideRun({ id, title, created_at }: RunRow): RunUnderWay {
  return { run: id, subject: id, title, elsewhere: false, started_at: created_at, jobs: [] };
}

function lastFinished({ desk, context }: Scope, runs: RunRow[]) {
  const latest = runs
    .filter(({ end }) => end?.outcome === "merged" || end?.outcome === "done")
    .sort((a, b) => compareText(b.ended_at ?? "", a.ended_at ?? ""))
    .slice(0, MOST_FINISHED);

  return Promise.all(
    latest.map(async (run) => {
      const { standing } = await runStandingOf(desk, context.registry, run);
      return { run: run.id, title: run.title, outcome: standing, ended_at: run.ended_at };
    }),
  );
}

type StaleSeat = Omit<Concern, "kind"> & { kind: "stale"; since: string };

/** The seats that `status seat` calls stale, and that somebody still needs. */
export function staleSeats(desk: Store): StaleSeat[] {
  return listSeats(desk).rows.flatMap((seat) => {
    const { address, retired } = seat;
    const observation = retired ? undefined : findObservation(desk, address);
    if (!observation || !isStale(observation) || isDoneReviewing(desk, seat)) return [];

    return {
      kind: "stale",
      subject: address,
      title: null,
      run: null,
      reason: `Its Pi, process ${observation.pid}, has stopped giving signs of life.`,
      next: `deskmoot status seat ${shellWord(address)}`,
      since: observation.heartbeat_at,
    };
  });
}

/** A reviewer's seat is never retired, so its task tells when it is over. */
function isDoneReviewing(desk: Store, { project, reviews }: Seat): boolean {
  const task = reviews && unlessRefused(() => findTask(desk, project, reviews));
  return task ? isFinished(task) : false;
}
