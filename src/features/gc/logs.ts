import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { groupBy } from "../../base/collections.ts";
import { type JobRow, jobFolder, listJobs, runIdOf } from "../../engine/records/job.ts";
import { hasLiveProcess } from "../../engine/runs/control.ts";
import { processState } from "../../process/state.ts";
import { namesIn, removeTree } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { filesAt, type GcRecords, isAtRest, isOpen, type Leftover, whileAtRest } from "./leftovers.ts";

const MOST_RUNS = 100;
const MOST_BYTES = 256 * 1024 * 1024;

/** The files of one run, or of one `task prove --run`, that nothing needs. */
interface Logs {
  name: string;
  runId?: string;
  paths: string[];
  bytes: number;
  writtenAt: number;
}

/** The logs that are over the cap, or last written before `cutoff`. */
export function oldLogs(desk: Store, records: GcRecords, cutoff = 0): Leftover[] {
  if (records.hasUnreadableTask) return [];

  const spare = [...logsOfRuns(desk, records), ...logsOfProofs(desk, records)];
  return overCap(spare, cutoff).map(({ name, runId, paths, bytes }) => {
    const erase = async (): Promise<undefined> => {
      for (const path of paths) await removeTree(path);
    };
    return {
      kind: "logs",
      name,
      bytes,
      remove: async () => (runId ? whileAtRest(desk, runId, erase) : erase()),
    };
  });
}

/** The newest stays whatever its size, since somebody may be about to read it. */
export function overCap<L extends Pick<Logs, "bytes" | "writtenAt">>(logs: L[], cutoff: number): L[] {
  let total = 0;
  return logs
    .toSorted((a, b) => b.writtenAt - a.writtenAt)
    .filter(({ bytes, writtenAt }, newer) => {
      total += bytes;
      return writtenAt < cutoff || newer >= MOST_RUNS || (newer > 0 && total > MOST_BYTES);
    });
}

function logsOfRuns(desk: Store, records: GcRecords): Logs[] {
  const needed = neededJobs(desk, records);
  const onDisk = namesIn(desk.local("attempts")).filter((name) => !name.startsWith("."));

  return [...groupBy(onDisk, runIdOf)].flatMap(([id, jobs]) => {
    const run = records.runs.get(id);
    // A run that is on file and in no listing is new or unreadable.
    if (run ? !isAtRest(desk, run) : existsSync(desk.path("jobs", `${id}.yaml`))) return [];
    if (jobs.some((job) => hasLiveProcess(desk, job))) return [];

    const unsettled = run?.end?.outcome === "failed" ? listJobs(desk, id).rows.filter(holdsResult) : [];
    for (const job of unsettled) needed.add(job.id);

    const folders = jobs.filter((job) => !needed.has(job)).map((job) => jobFolder(desk, job));
    if (folders.length === 0) return [];
    const others = [desk.local("runners", `${id}.log`), desk.local("index", "jobs", `${id}.json`)];
    return { ...measure(id, folders), paths: [...folders, ...others], runId: id };
  });
}

/** The checks of tasks that have not landed, and the jobs whose results an open run takes from another. */
function neededJobs(desk: Store, { runs, unfinished }: GcRecords): Set<string> {
  const proof = unfinished.flatMap(({ checks = [] }) => checks.map(({ job }) => job));
  const inputs = [...runs.values()]
    .filter(isOpen)
    .flatMap(({ id }) => listJobs(desk, id).rows)
    .flatMap(({ needs, carried_from }) => [...needs, ...(carried_from ? [carried_from] : [])]);
  return new Set([...proof, ...inputs]);
}

/** Its folder has an answer that its record lacks, which a retry of the run would have to pay for again. */
function holdsResult({ result, attempts, agent }: JobRow): boolean {
  const isUnsecured = agent !== undefined && attempts.some(({ ended_at }) => ended_at === undefined);
  return result?.whole_bytes !== undefined || isUnsecured;
}

function logsOfProofs(desk: Store, { unfinished }: GcRecords): Logs[] {
  const cited = new Set(
    unfinished.flatMap(({ done_when }) =>
      done_when.flatMap(({ run }) => (run ? basename(dirname(run.log)) : [])),
    ),
  );
  return namesIn(desk.local("proofs"))
    .filter(
      (name) => !cited.has(name) && ["finished", "died"].includes(processState(desk.local("proofs", name))),
    )
    .map((name) => measure(`proof ${name}`, [desk.local("proofs", name)]));
}

function measure(name: string, paths: string[]): Logs {
  const files = paths.flatMap(filesAt);
  return {
    name,
    paths,
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    writtenAt: files.reduce((latest, { mtimeMs }) => Math.max(latest, mtimeMs), 0),
  };
}
