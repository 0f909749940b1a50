import type { Actions } from "../../../../engine/action.ts";
import { childRunIds, isOver, type JobRow, listJobs, runIdOf } from "../../../../engine/records/job.ts";
import { findRun, type Run, readRun } from "../../../../engine/records/run.ts";
import { inTreeOrder } from "../../../../engine/records/subtrees.ts";
import { totalUsage, workSpan } from "../../../../engine/records/usage.ts";
import { runState } from "../../../../engine/runs/control.ts";
import type { Store } from "../../../../store/store.ts";
import { defineQuery, pageOf, param } from "../query.ts";
import { summarize, waitOf } from "./summary.ts";

const PAGE_SIZE = 100;

/** The run of a job or run, with its child runs. Without `page`, the page that holds the job. */
export const timeline = defineQuery({
  input: { id: param.required(), page: param.integer(0) },

  run({ id, page: asked }, { desk, actions }) {
    const now = Date.now();
    const top = readRun(desk, runIdOf(id));
    const own = listJobs(desk, runIdOf(id));
    const children = childRunIds(desk, own.rows).flatMap((child) => findRun(desk, child) ?? []);
    const runs = new Map(children.map((run) => [run.id, run]));
    const jobs = [...own.rows, ...children.flatMap((run) => jobsOfChild(desk, run))];

    const lanes = inTreeOrder(jobs).map(({ job, depth }) => ({
      ...laneOf(desk, actions, job, runs.get(job.root) ?? top, now),
      depth,
    }));
    const moments = lanes.flatMap(({ stretches }) => stretches.flatMap(({ start, end }) => [start, end]));
    const start = moments.reduce((a, b) => Math.min(a, b), Date.parse(top.created_at));
    const end = moments.reduce((a, b) => Math.max(a, b), start);

    const holding = Math.floor(lanes.findIndex((lane) => lane.id === id) / PAGE_SIZE) + 1;
    return {
      start,
      end,
      now,
      ...pageOf(lanes, asked || holding, PAGE_SIZE),
      usage: totalUsage(jobs),
      dearest_usd: lanes.reduce((most, { usage }) => Math.max(most, usage.cost_usd ?? 0), 0),
      faults: own.faults,
    };
  },
});

function jobsOfChild(desk: Store, run: Run): JobRow[] {
  return listJobs(desk, run.id).rows.map((job) => ({ ...job, parent: job.parent ?? run.parent }));
}

function laneOf(desk: Store, actions: Actions, job: JobRow, run: Run, now: number) {
  const summary = summarize(desk, actions, job, run);
  const waitsFor = waitOf(desk, job);
  const runGoesOn = !run.end && runState(desk, run) !== "interrupted";
  const open = !isOver(job) && (runGoesOn || summary.standing === "unattended");

  // A wait is put on record only once it is over.
  const timed = waitsFor && job.attempts.length === 0 ? { ...job, started_at: undefined } : job;
  const stretches = stretchesOf(timed, open ? now : undefined);
  const endIsUnknown = summary.standing === "interrupted";
  return {
    ...summary,
    outcome: waitsFor ?? summary.outcome,
    stretches,
    open,
    working_ms: endIsUnknown ? null : timeIn(stretches, ["working", "failed"]),
    waiting_ms: timeIn(stretches, ["waiting"]),
  };
}

/** In milliseconds since the epoch. `failed` is work that came to nothing. */
interface Stretch {
  kind: "waiting" | "working" | "failed";
  start: number;
  end: number;
}

type Timed = Pick<JobRow, "created_at" | "attempts">;

/**
 * How a job spent its time, in order and without gaps. `until` closes whatever is still open, and is absent
 * when nobody knows when that stopped.
 */
export function stretchesOf(job: JobRow, until: number | undefined): Stretch[] {
  const stretches: Stretch[] = [];
  let reached = firstMoment(job);
  const extend = (kind: Stretch["kind"], end: number | undefined): void => {
    if (end === undefined || !(end > reached)) return;

    const last = stretches.at(-1);
    if (last?.kind === kind) last.end = end;
    else stretches.push({ kind, start: reached, end });
    reached = end;
  };

  const ended = job.ended_at === undefined ? until : Date.parse(job.ended_at);
  const began = workSpan(job)?.start;

  for (const [index, attempt] of job.attempts.entries()) {
    const start = Date.parse(attempt.started_at);
    // Before its first attempt a job makes its worktree ready. Between two it waits.
    extend("waiting", index === 0 ? Math.min(began ?? start, start) : start);
    extend("working", start);
    extend(attempt.failure ? "failed" : "working", attempt.ended_at ? Date.parse(attempt.ended_at) : ended);
  }

  if (job.attempts.length === 0) extend("waiting", began);
  const waits = began === undefined || job.attempts.at(-1)?.failure !== undefined;
  const rest = job.state === "failed" && began !== undefined ? "failed" : waits ? "waiting" : "working";
  extend(rest, ended);
  return stretches;
}

function firstMoment({ created_at, attempts }: Timed): number {
  return Math.min(Date.parse(created_at), Date.parse(attempts[0]?.started_at ?? created_at));
}

function timeIn(stretches: Stretch[], kinds: Stretch["kind"][]): number {
  return stretches.reduce((sum, { kind, start, end }) => sum + (kinds.includes(kind) ? end - start : 0), 0);
}
