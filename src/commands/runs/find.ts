import { findTask, readTask } from "../../desk/task.ts";
import { rootOf } from "../../jobs/job.ts";
import { findRoot, listRoots, type Root, readRoot } from "../../jobs/root.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";

/** The run that a person means by a run's id, a job's id, a workflow's label or `<project>/<task>`. */
export function findRun(desk: Store, name: string): Root {
  const byId = name.includes("/") ? undefined : findRoot(desk, rootOf(name));
  if (byId) return byId;

  const labelled = listRoots(desk).rows.filter(({ workflow }) => workflow === name);
  const unfinished = labelled.findLast(
    ({ end }) => !end || end.outcome === "paused" || end.outcome === "failed",
  );
  const byLabel = unfinished ?? labelled.at(-1);
  if (byLabel) return readRoot(desk, byLabel.id);

  const [project, id] = name.split("/");
  if (!project || !id) {
    throw new Refusal("not-found", `There is no run, job or workflow ${name}.`, { hint: "deskmoot status" });
  }
  const { run } = readTask(desk, project, id);
  if (run) return readRoot(desk, run.root);
  throw new Refusal("not-found", `Task ${name} has never been run.`, { hint: `deskmoot run --task ${name}` });
}

/** Why a run must not be taken up again, if its task has moved on without it. */
export function supersession(desk: Store, root: Root): Refusal | undefined {
  const task =
    root.flow === "deliver" && root.project && root.task && findTask(desk, root.project, root.task);
  if (!task) return undefined;

  const name = `${root.project}/${root.task}`;
  if (task.discarded) {
    return new Refusal("discarded", `Task ${name} was discarded.`, { hint: `deskmoot run --task ${name}` });
  }
  if (!task.run || task.run.root === root.id) return undefined;
  return new Refusal("replaced", `Run ${task.run.root} has since taken ${name} over.`, {
    hint: `deskmoot resume ${name}`,
  });
}
