import * as v from "valibot";
import { projectFolder } from "../../../desk/projects/project.ts";
import type { TaskRow } from "../../../desk/tasks/task.ts";
import { findRun } from "../../../engine/records/run.ts";
import type { RecordKind, Store } from "../../../store/store.ts";

const texts = v.array(v.string());

/** Written before a run is begun or resumed. The run then shows whether that came to pass. */
const IntentSchema = v.looseObject({
  root: v.string(),
  /** When the run had ended, if it is to be resumed. */
  ended_at: v.optional(v.string()),
  causes: texts,
});

const HandledSchema = v.looseObject({
  schema: v.literal("deskmoot/watch/v1"),
  /** The comments, reviews, checks and commits that have had their answer. */
  causes: texts,
  /** The runs that `watch` has begun since a person last began or resumed one. They share the task's rounds. */
  runs: texts,
  /** The runs that took the place of one that asked for `--merge`, and carry that wish on. */
  merging: v.optional(texts),
  /** The last head that the local branch agreed with. */
  head: v.optional(v.string()),
  /** The run whose end is still to be told. */
  following: v.optional(v.string()),
  intent: v.optional(IntentSchema),
  /** A comment that may not have been posted yet. GitHub shows by its mark whether it was. */
  reply: v.optional(v.looseObject({ mark: v.string(), text: v.string() })),
});

export type Handled = v.InferOutput<typeof HandledSchema>;
type Owner = Pick<TaskRow, "project" | "id">;

const HANDLED: RecordKind<Handled> = { noun: "watch record", schema: HandledSchema };
const NOTHING: Handled = { schema: "deskmoot/watch/v1", causes: [], runs: [] };

function handledFile({ project, id }: Owner): string {
  return `${projectFolder(project)}/watch/${id}.yaml`;
}

export function readHandled(desk: Store, task: Owner): Handled {
  return desk.find(HANDLED, handledFile(task)) ?? NOTHING;
}

export function updateHandled(
  desk: Store,
  task: Owner,
  change: (handled: Handled) => Partial<Handled>,
): Handled {
  return desk.update(HANDLED, handledFile(task), (handled = NOTHING) => ({ ...handled, ...change(handled) }));
}

export function markHandled(desk: Store, task: Owner, causes: string[]): void {
  updateHandled(desk, task, (handled) => ({ causes: [...handled.causes, ...causes] }));
}

/** The causes of an intent count as handled only if it took effect, so a kill neither loses nor repeats them. */
export function settleIntent(desk: Store, task: Owner): Handled {
  const handled = readHandled(desk, task);
  const { intent } = handled;
  if (!intent) return handled;

  const run = findRun(desk, intent.root);
  const isResumption = intent.ended_at !== undefined;
  const tookEffect = run !== undefined && !(isResumption && (run.ended_at ?? "") === intent.ended_at);
  if (!tookEffect) return updateHandled(desk, task, () => ({ intent: undefined }));

  return updateHandled(desk, task, ({ causes, runs }) => ({
    causes: [...causes, ...intent.causes],
    runs: isResumption ? [] : [...runs, intent.root],
    following: intent.root,
    intent: undefined,
  }));
}
