import { compact } from "../../base/collections.ts";
import { digest, now, requireName } from "../../base/names.ts";
import { Refusal, unlessRefused } from "../../base/refusal.ts";
import { tryStat } from "../../store/files.ts";
import { hasSettled, type Listing } from "../../store/listing.ts";
import { isLocked } from "../../store/lock.ts";
import { machineId } from "../../store/machine.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import {
  type ActionName,
  type Job,
  type JobRecord,
  JobSchema,
  type JobSpec,
  type JobState,
} from "./job-schema.ts";
import { byAge, isPending, type Plannable, withDerivedStates } from "./planner.ts";
import { endingOfJob, keepingEnd } from "./result.ts";
import { findRun, type Run, type RunRow, runExists } from "./run.ts";

const JOB = {
  noun: "job",
  schema: JobSchema,
  madeInOnePlace: true,
} as RecordKind<JobRecord> as RecordKind<Job>;

export function jobId(runId: string, key: string): string {
  return `${runId}.${key}`;
}

/** The run of a job id. A run's own id gives itself. */
export function runIdOf(id: string): string {
  return id.split(".", 1)[0] ?? id;
}

export function jobFile(id: string): string {
  const runId = runIdOf(requireName("job id", id));
  return `jobs/${runId}/${id.slice(runId.length + 1)}.yaml`;
}

function jobFiles(desk: Store, runId: string): string[] {
  return desk.ids(`jobs/${runId}`).map((key) => `jobs/${runId}/${key}.yaml`);
}

export function jobIds(desk: Store, runId: string): string[] {
  return desk.ids(`jobs/${runId}`).map((key) => jobId(runId, key));
}

/** Gives the job that is on file already, if there is one. */
export function addJob(desk: Store, run: Run, { key, ...spec }: JobSpec): Job {
  const job = {
    schema: "deskmoot/job/v1",
    id: jobId(run.id, key),
    state: pendingState(spec),
    root: run.id,
    workflow: run.workflow,
    project: run.project,
    task: run.task,
    needs: [],
    created_at: now(),
    attempts: [],
    ...spec,
  } as Job;
  return desk.create(JOB, jobFile(job.id), job) ? compact(job) : readJob(desk, job.id);
}

/** The state that a job is stored in until it starts. The planner derives the true one. */
export function pendingState({ needs, approve }: Pick<JobSpec, "needs" | "approve">): JobState {
  return needs?.length || approve ? "waiting" : "ready";
}

export function findJob(desk: Store, id: string): Job | undefined {
  return id === runIdOf(id) ? undefined : desk.find(JOB, jobFile(id));
}

/** The record as it is stored. */
export function readJob(desk: Store, id: string): Job {
  return findJob(desk, id) ?? refuseUnknownJob(id);
}

/** Gives a test of whether the job is cancelled, which reads its record only when the file has changed. */
export function watchForCancel(desk: Store, id: string): () => boolean {
  const path = desk.path(jobFile(id));
  let seen: string | undefined;
  return () => {
    const lookedAt = Date.now();
    const stats = tryStat(path);
    const stamp = stats && hasSettled(stats, lookedAt) ? `${stats.ino} ${stats.ctimeMs}` : undefined;
    if (stamp !== undefined && stamp === seen) return false;
    if (readJob(desk, id).state === "cancelled") return true;
    seen = stamp;
    return false;
  };
}

export function updateJob(desk: Store, id: string, change: (job: Job) => JobRecord): Job {
  const changed = (job: Job | undefined) =>
    keepingEnd(job ?? refuseUnknownJob(id), (each) => change(each) as Job, endingOfJob);
  return compact(desk.update(JOB, jobFile(id), changed));
}

/** Every job of a run, oldest first. A broken file refuses, since a flow must not plan round a gap. */
export function readJobs(desk: Store, runId: string): Job[] {
  const jobs = jobFiles(desk, runId).flatMap((file) => compact(desk.find(JOB, file)) ?? []);
  return withCurrentStates(desk, jobs.sort(byAge));
}

/** Derives the states of any jobs, reading those of their needs that are not among them. */
export function withCurrentStates<J extends Plannable>(desk: Store, jobs: J[]): J[] {
  const current = jobs.map(
    (job): J => (isAbandoned(desk, job) ? { ...job, state: "ready", claimed: undefined } : job),
  );
  return withDerivedStates<Plannable>([...current, ...foreignNeeds(desk, current)]).slice(
    0,
    jobs.length,
  ) as J[];
}

/** The further jobs on which the states of `jobs` depend. A job waits for one that cannot be read. */
export function foreignNeeds(desk: Store, jobs: Plannable[]): Job[] {
  const given = new Set(jobs.map(({ id }) => id));
  const wanted = new Set(jobs.filter(isPending).flatMap(({ needs }) => needs));
  const found: Job[] = [];

  for (const id of wanted) {
    const job = given.has(id) ? undefined : unlessRefused(() => findJob(desk, id));
    if (job) found.push(job);
    if (job && isPending(job)) for (const need of job.needs) wanted.add(need);
  }
  return found;
}

export type JobRow = { [Name in ActionName]: Omit<Job<Name>, "prompt" | "followup"> }[ActionName];

function allJobFiles(desk: Store): string[] {
  const runIds = desk.names("jobs").filter((name) => !name.includes("."));
  return runIds.flatMap((runId) => jobFiles(desk, runId));
}

/** A few fields of every job as it is stored, in no order, through an index of their own. */
export function summarizeJobs<Row>(desk: Store, index: string, summarize: (job: Job) => Row): Listing<Row> {
  return desk.list(JOB, index, allJobFiles(desk), summarize);
}

/** Oldest first: the jobs of one run, or of all. */
export function listJobs(desk: Store, only?: string): Listing<JobRow> {
  const files = only === undefined ? allJobFiles(desk) : jobFiles(desk, only);
  const listing = desk.list(JOB, only === undefined ? "jobs" : `jobs/${only}`, files, (job): JobRow => {
    const { prompt: _prompt, followup: _followup, ...row }: JobRecord = job;
    return row as JobRow;
  });
  return { ...listing, rows: withCurrentStates(desk, listing.rows.sort(byAge)) };
}

export function isOver(job: Pick<Job, "state">): boolean {
  return (
    job.state === "done" || job.state === "failed" || job.state === "cancelled" || job.state === "blocked"
  );
}

/** This machine's files for a job: one folder for each process that it ran. */
export function jobFolder(desk: Store, id: string, ...parts: string[]): string {
  return desk.local("attempts", id, ...parts);
}

/** `number` counts from 1. */
export function attemptFolder(desk: Store, id: string, number: number): string {
  return jobFolder(desk, id, String(number));
}

function refuseUnknownJob(id: string): never {
  throw new Refusal("not-found", `There is no job ${id}.`, { hint: "deskmoot job list" });
}

/** A run that has one job, as an item's does, stands for that job. */
export function namedJob(desk: Store, id: string): Job {
  const [only, another] = id === runIdOf(id) ? jobIds(desk, requireName("job id", id)) : [];
  return readJob(desk, only && !another ? only : id);
}

type Held = Pick<Job, "id" | "state" | "board" | "claimed">;

/** Held by the worker that runs the job, and for a moment by any command that changes whose it is. */
export function claimLockFile(desk: Store, id: string): string {
  return desk.local("locks", "claims", `${id}.lock`);
}

/** A claim by a person or a live agent has no process behind it, so it never lapses. */
export function isClaimedByHand({ state, claimed }: Held): boolean {
  return state === "running" && claimed !== undefined && claimed.machine === undefined;
}

/** Whether the record says that a worker of this machine runs it. Only the lock says if that one lives. */
export function isWithLocalWorker(desk: Store, { state, claimed }: Held): boolean {
  return state === "running" && (claimed === undefined || claimed.machine === machineId(desk));
}

/** A board job whose worker died. It is ready again, whatever its record says. */
export function isAbandoned(desk: Store, job: Held): boolean {
  return job.board === true && isWithLocalWorker(desk, job) && !isLocked(claimLockFile(desk, job.id));
}

/** The run that a job runs as its child. A repeat of the job finds the same one. */
export function childRunId(job: string): string {
  return `run-${digest(job, 12)}`;
}

/** The runs that these jobs have begun. */
export function childRunIds(desk: Store, jobs: { id: string }[]): string[] {
  return jobs.map(({ id }) => childRunId(id)).filter((id) => runExists(desk, id));
}

export function findChildRun(desk: Store, job: string): Run | undefined {
  return findRun(desk, childRunId(job));
}

/** Whether a job of another run will see this one to its end, so that nobody else need take it up. */
export function isRunByParent(desk: Store, { parent }: Pick<RunRow, "parent">): boolean {
  const job = parent === undefined ? undefined : findJob(desk, parent);
  return job !== undefined && !isOver(job);
}
