import type { Actions } from "../../../../engine/action.ts";
import { childRunIds, isOver, type JobRow, listJobs, runIdOf } from "../../../../engine/records/job.ts";
import { findRun, type Run, readRun } from "../../../../engine/records/run.ts";
import { inTreeOrder } from "../../../../engine/records/subtrees.ts";
import { totalUsage, workSpans } from "../../../../engine/records/usage.ts";
import { runState } from "../../../../engine/runs/control.ts";
import { timedJob, waitOf } from "../../../../features/history/rows.ts";
import type { Store } from "../../../../store/store.ts";
import { defineQuery, pageOf, param } from "../query.ts";
import { summarize } from "./summary.ts";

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

  const stretches = stretchesOf(timedJob(desk, job, run), open ? now : undefined);
  return {
    ...summary,
    outcome: waitsFor ?? summary.outcome,
    stretches,
    open,
    working_ms: summary.duration_ms ?? 0,
    waiting_ms: stretches.reduce(
      (sum, { kind, start, end }) => sum + (kind === "waiting" ? end - start : 0),
      0,
    ),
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

  const stopped = job.ended_at ?? (until === undefined ? job.pauses?.at(-1)?.from : undefined);
  const ended = stopped === undefined ? until : Date.parse(stopped);
  const failures = job.attempts.flatMap(({ failure, started_at, ended_at }) =>
    failure && ended_at ? { start: Date.parse(started_at), end: Date.parse(ended_at) } : [],
  );

  for (const span of workSpans(job).sort((a, b) => a.start - b.start)) {
    extend("waiting", span.start);
    const end =
      ended === undefined && job.state === "running" ? span.start : Math.min(span.end, ended ?? span.end);
    const failure = failures.find((each) => each.start < end && each.end > span.start);
    extend("working", failure?.start);
    extend(failure || job.state === "failed" ? "failed" : "working", end);
  }
  extend("waiting", ended);
  return stretches;
}

function firstMoment({ created_at, attempts }: Timed): number {
  return Math.min(Date.parse(created_at), Date.parse(attempts[0]?.started_at ?? created_at));
}
