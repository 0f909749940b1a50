import { now, requireName } from "../store/names.ts";
import { Refusal } from "../store/refusal.ts";
import type { Listing, RecordKind, Store } from "../store/store.ts";
import { type Job, JobSchema, type JobSpec } from "./job-schema.ts";
import type { Root } from "./root.ts";

const JOB: RecordKind<Job> = { noun: "job", schema: JobSchema };

export function jobId(root: string, key: string): string {
  return `${root}.${key}`;
}

/** The root of a job id. A root's own id gives itself. */
export function rootOf(id: string): string {
  return id.split(".", 1)[0] ?? id;
}

function jobFile(id: string): string {
  const root = rootOf(requireName("job id", id));
  return `jobs/${root}/${id.slice(root.length + 1)}.yaml`;
}

function jobFiles(desk: Store, root: string): string[] {
  return desk
    .names(`jobs/${root}`)
    .flatMap((name) => (name.endsWith(".yaml") ? [`jobs/${root}/${name}`] : []));
}

/** Gives the job that is on file already, if there is one. */
export function addJob(desk: Store, root: Root, { key, ...spec }: JobSpec): Job {
  const { name, action, ...rest } = spec;
  const job: Job = {
    schema: "deskmoot/job/v1",
    id: jobId(root.id, key),
    name,
    action,
    state: "ready",
    root: root.id,
    workflow: root.workflow,
    project: root.project,
    task: root.task,
    needs: [],
    created_at: now(),
    attempts: [],
    ...rest,
  };
  return desk.create(JOB, jobFile(job.id), job) ? job : readJob(desk, job.id);
}

function findJob(desk: Store, id: string): Job | undefined {
  return id === rootOf(id) ? undefined : desk.find(JOB, jobFile(id));
}

export function readJob(desk: Store, id: string): Job {
  return findJob(desk, id) ?? refuseUnknownJob(id);
}

export function updateJob(desk: Store, id: string, change: (job: Job) => Job): Job {
  return desk.update(JOB, jobFile(id), (job) => change(job ?? refuseUnknownJob(id)));
}

/** Every job of a root, oldest first. A broken file refuses, since a flow must not plan round a gap. */
export function readJobs(desk: Store, root: string): Job[] {
  return jobFiles(desk, root)
    .flatMap((file) => desk.find(JOB, file) ?? [])
    .sort(byAge);
}

export type JobRow = Pick<
  Job,
  | "id"
  | "name"
  | "action"
  | "agent"
  | "state"
  | "workflow"
  | "parent"
  | "root"
  | "needs"
  | "project"
  | "task"
  | "command"
  | "created_at"
  | "ended_at"
  | "attempts"
  | "failure"
  | "result"
>;

/** Oldest first: the jobs of one root, or of all. */
export function listJobs(desk: Store, only?: string): Listing<JobRow> {
  const roots = only === undefined ? desk.names("jobs").filter((name) => !name.includes(".")) : [only];
  const files = roots.flatMap((root) => jobFiles(desk, root));
  const listing = desk.list(JOB, only === undefined ? "jobs" : `jobs/${only}`, files, (job): JobRow => {
    const { prompt: _prompt, followup: _followup, ...row } = job;
    return row;
  });
  listing.rows.sort(byAge);
  return listing;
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

function byAge(a: Pick<Job, "created_at" | "id">, b: Pick<Job, "created_at" | "id">): number {
  return a.created_at + a.id < b.created_at + b.id ? -1 : 1;
}

function refuseUnknownJob(id: string): never {
  throw new Refusal("not-found", `There is no job ${id}.`, { hint: "deskmoot job list" });
}
