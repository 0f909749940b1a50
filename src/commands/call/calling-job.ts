import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Refusal, unlessRefused, unlessSystemError } from "../../base/refusal.ts";
import { findJob, runIdOf } from "../../engine/records/job.ts";
import { isJobOf, type Job } from "../../engine/records/job-schema.ts";
import { findRun } from "../../engine/records/run.ts";
import { processMarker } from "../../process/state.ts";
import { Store } from "../../store/store.ts";
import { ASK_IN_ANSWER, actingAs } from "./actor.ts";
import type { Command } from "./command.ts";
import { flagName } from "./fields.ts";
import { type Input, JOB_RIGHTS, type JobRight } from "./job-rights.ts";

export interface CallingJob extends Pick<Job, "id" | "root" | "project" | "seat"> {
  desk: Store;
}

interface Traces {
  markers: string[];
  /** The environment comes from some Desk's job, so its DESKMOOT_JOB may be another Desk's. */
  isInherited: boolean;
}

/** The job of the Desk at `root` that this process is a part of. A job's tests may do anything to other Desks. */
export function callingJob(
  root: string | undefined,
  env: NodeJS.ProcessEnv,
  { markers, isInherited }: Traces,
): CallingJob | undefined {
  const desk = new Store(root ?? env.ATDD_WORKFLOW_ROOT ?? "/");
  const id = env.DESKMOOT_JOB;
  const marked = markedJobs(desk, markers);
  const job = marked.find((each) => each.id === id) ?? marked.at(-1);
  if (job) return asCaller(desk, job);
  if (!id) return undefined;

  const run = unlessRefused(() => findRun(desk, runIdOf(id)));
  if (!run && isInherited) return undefined;
  return { desk, id, root: runIdOf(id), project: run?.project, seat: env.ATDD_WORKFLOW_SEAT };
}

export function asCaller(desk: Store, { id, root, seat, project }: Job): CallingJob {
  return { desk, id, root, seat, project: project ?? findRun(desk, root)?.project };
}

export function withJob(env: NodeJS.ProcessEnv, job: CallingJob | undefined): NodeJS.ProcessEnv {
  return { ...env, DESKMOOT_JOB: job?.id, ...(job && { ATDD_WORKFLOW_SEAT: job.seat }) };
}

/** A marker ends in the inode of its process's folder, which lies in its job's. */
function markedJobs(desk: Store, markers: string[]): Job[] {
  if (markers.length === 0) return [];

  const inodes = new Set(markers.map((marker) => marker.split("_").at(-1)));
  const isMarked = (folder: string): boolean =>
    inodes.has(String(statSync(folder, { bigint: true }).ino)) && markers.includes(processMarker(folder));

  return entriesOf(desk.local("attempts"))
    .flatMap(entriesOf)
    .filter((folder) => unlessSystemError(() => isMarked(folder)))
    .flatMap((folder) => findJob(desk, basename(dirname(folder))) ?? [])
    .filter((job) => !isUsersOwnStage(job));
}

function entriesOf(folder: string): string[] {
  return (unlessSystemError(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
}

function isUsersOwnStage(job: Job): boolean {
  return isJobOf("run", job) && (job.place === undefined || job.place.kind === "folder");
}

export async function requireJobRight(
  job: CallingJob,
  name: string,
  command: Pick<Command, "input">,
  input: Input,
  resolveNames?: () => Promise<void>,
): Promise<void> {
  const right = Object.hasOwn(JOB_RIGHTS, name) ? JOB_RIGHTS[name] : undefined;
  const fault = right ? barredOption(job, name, right, input) : `run deskmoot ${name}`;
  if (fault) throw notForJobs(job.id, fault);

  // Only now, since finding a task runs Git where `--repo` says.
  await resolveNames?.();
  const excess = await right?.limit?.(input, job.desk, job);
  if (excess) throw notForJobs(job.id, excess);

  for (const [key, { kind }] of Object.entries(command.input)) {
    const actor = input[key];
    if (kind === "actor" && typeof actor === "string") actingAs(job.desk, actor, { env: withJob({}, job) });
  }
}

export function notForJobs(id: string, what: string): Refusal {
  return new Refusal("not-allowed", `Job ${id} cannot ${what}.`, { hint: ASK_IN_ANSWER });
}

function barredOption(job: CallingJob, name: string, right: JobRight, input: Input): string | undefined {
  const isGiven = (key: string): boolean =>
    [input[key]].flat().some((each) => each !== undefined && each !== false);

  const barred = right.without?.find(isGiven);
  if (barred) return `run deskmoot ${name} with the option "${flagName(barred)}"`;
  if (right.only && !isGiven(right.only)) return `run deskmoot ${name} without --${flagName(right.only)}`;
  // A path would have Git run in a repository whose config the job wrote.
  if (isGiven("repo") && input.repo !== job.project) {
    return job.project
      ? `give --repo anything but the name of its own project, ${job.project}`
      : "give --repo";
  }
  return undefined;
}
