import * as v from "valibot";
import { projectFolder } from "../../../desk/projects/project.ts";
import type { TaskRow } from "../../../desk/tasks/task.ts";
import { listJobs, readJobs } from "../../../engine/records/job.ts";
import { jobsOf } from "../../../engine/records/job-schema.ts";
import { findRun, listRuns, type Run, readRun } from "../../../engine/records/run.ts";
import { Store } from "../../../store/store.ts";
import { StoppedSchema, type WatchStep } from "../flow/schemas.ts";
import { outcomeOf, type WatchHistory } from "../flow/watch.ts";

type TaskName = Pick<TaskRow, "project" | "id">;

const texts = v.array(v.string());

/** The one file in which release 0.1.0 kept a task's history. It is read, and never written. */
const EARLIER = {
  noun: "watch record",
  schema: v.looseObject({
    schema: v.literal("deskmoot/watch/v1"),
    causes: texts,
    runs: texts,
    merging: v.optional(texts),
    head: v.optional(v.string()),
    following: v.optional(v.string()),
    /** Written before a run was begun, or with `ended_at` resumed. The run shows whether that came to pass. */
    intent: v.optional(v.looseObject({ root: v.string(), ended_at: v.optional(v.string()), causes: texts })),
    /** A comment that may not have been posted. */
    reply: v.optional(v.looseObject({ mark: v.string(), text: v.string() })),
  }),
};

/** The watcher's runs for one task. They are filed apart, so no listing, notification or `gc` takes them for work. */
export class WatchRecords extends Store {
  constructor(
    private readonly desk: Store,
    private readonly task: TaskName,
  ) {
    super(desk.path(pathOf(task)));
  }

  override local(...parts: string[]): string {
    return this.desk.local("watch", this.task.project, this.task.id, ...parts);
  }

  /** Oldest first, since their ids are numbered. */
  runs(): Run[] {
    return this.ids("jobs").map((id) => readRun(this, id));
  }
}

function pathOf({ project, id }: TaskName): string {
  return `${projectFolder(project)}/watch/${id}`;
}

export function readWatchHistory(desk: Store, task: TaskName): WatchHistory {
  const records = new WatchRecords(desk, task);
  let history = earlierHistory(desk, task);
  for (const run of records.runs()) {
    history = outcomeOf(run, readJobs(records, run.id))?.change?.(history) ?? history;
  }
  return history;
}

function earlierHistory(desk: Store, task: TaskName): WatchHistory {
  const { causes = [], runs = [], intent, ...rest } = desk.find(EARLIER, `${pathOf(task)}.yaml`) ?? {};
  const run = intent && findRun(desk, intent.root);
  if (!intent || !run || (run.ended_at ?? "") === intent.ended_at) return { ...rest, causes, runs };

  return {
    ...rest,
    causes: [...causes, ...intent.causes],
    runs: intent.ended_at === undefined ? [...runs, run.id] : [],
    following: run.id,
  };
}

/** The reply that a killed watcher of release 0.1.0 left. */
export function earlierReply(desk: Store, task: TaskName, { causes }: WatchHistory): WatchStep | undefined {
  const owed = desk.find(EARLIER, `${pathOf(task)}.yaml`)?.reply;
  if (!owed || causes.includes(owed.mark)) return undefined;
  return { kind: "reply", causes: [owed.mark], reply: { sentence: owed.text, mark: owed.mark } };
}

/** The causes of bots' findings that a driver has heard. A run comes back to merge only after that. */
export function heardFindings(desk: Store, { project, id }: TaskName): string[] {
  return listRuns(desk)
    .rows.filter((run) => run.project === project && run.task === id)
    .flatMap((run) => jobsOf("merge-pull", listJobs(desk, run.id).rows).slice(0, -1))
    .flatMap(({ result }) => (v.is(StoppedSchema, result) && result.findings) || []);
}
