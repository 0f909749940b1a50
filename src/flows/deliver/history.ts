import type { Task } from "../../desk/task.ts";
import { readJobs } from "../../jobs/job.ts";
import { findRoot } from "../../jobs/root.ts";
import type { Store } from "../../store/store.ts";
import { readOptions } from "../options.ts";
import { type DeliverOptions, DeliverSchema, writersIn } from "./options.ts";

/** Who wrote the task's branch, in which session, and what people said, up to the end of its last run. */
export function historyOf(desk: Store, task: Task): DeliverOptions["history"] {
  const root = task.run && findRoot(desk, task.run.root);
  if (!root) return { writers: [], guidance: [] };

  const { history, feedback } = readOptions(root, DeliverSchema);
  const turns = readJobs(desk, root.id).filter(({ action }) => action === "implement");
  const attempts = turns.flatMap((job) => job.attempts);
  const said = [
    feedback,
    ...(root.answers ?? []).map(({ text }) => text),
    ...turns.map((job) => job.reopened?.instructions),
  ];

  return {
    writers: [...new Set([...history.writers, ...writersIn(attempts)])],
    guidance: [...history.guidance, ...said.flatMap((text) => text || [])],
    session: attempts.findLast(({ session }) => session)?.session ?? history.session,
  };
}
