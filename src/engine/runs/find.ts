import { Refusal } from "../../base/refusal.ts";
import { alreadyFinished } from "../../desk/tasks/live.ts";
import { findTask, isFinished, readTask } from "../../desk/tasks/task.ts";
import { deliveryOptionsOf } from "../../features/delegation/delivery-options.ts";
import { currentRoots } from "../../features/workflows/current.ts";
import { STAGES_FLOW } from "../../features/workflows/options.ts";
import type { Store } from "../../store/store.ts";
import { type RootState, rootState } from "../control.ts";
import { isConducted } from "../records/child-run.ts";
import { rootOf } from "../records/job.ts";
import { findRoot, listRoots, type Root, type RootRow, readRoot } from "../records/run.ts";
import { isHalted } from "./state.ts";

const LISTED_RUNS = 5;

/** The run that a person means by a run's id, a job's id, a workflow's label or `<project>/<task>`. */
export function findRun(desk: Store, name: string): Root {
  const byId = name.includes("/") ? undefined : findRoot(desk, rootOf(name));
  if (byId) return byId;

  const labelled = currentRoots(listRoots(desk).rows).filter(
    ({ workflow, outside }) => workflow === name && !outside,
  );
  const unfinished = labelled.findLast((root) => !root.end || isHalted(root));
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

/** The run that a person means who names none: the only one that is in one of `states`. */
export function onlyRun(desk: Store, states: RootState[]): Root {
  const candidates = currentRoots(listRoots(desk).rows).filter(
    (root) =>
      !root.outside &&
      states.includes(rootState(desk, root)) &&
      !supersession(desk, root) &&
      !isConducted(desk, root),
  );
  const [only, ...others] = candidates;
  if (!only) throw new Refusal("not-found", `No run is ${states.join(" or ")}.`, { hint: "deskmoot status" });
  if (others.length === 0) return readRoot(desk, only.id);

  const latest = candidates.slice(-LISTED_RUNS).map(({ id, title }) => `${id} (${title})`);
  throw new Refusal("ambiguous", `${candidates.length} runs could be meant.`, {
    hint: `Name one after \`resume\`: ${latest.join(", ")}`,
  });
}

/** Why a run must not be taken up again, if its task or workflow has moved on without it. */
export function supersession(desk: Store, root: RootRow): Refusal | undefined {
  if (root.flow === STAGES_FLOW && !currentRoots(listRoots(desk).rows).some(({ id }) => id === root.id)) {
    return new Refusal("replaced", `Workflow ${root.workflow} was reset after run ${root.id}.`, {
      hint: `deskmoot resume ${root.workflow}`,
    });
  }

  const holdsTask = root.task !== undefined && deliveryOptionsOf(readRoot(desk, root.id)) !== undefined;
  const task = holdsTask && root.project && root.task && findTask(desk, root.project, root.task);
  if (!task) return undefined;

  const name = `${root.project}/${root.task}`;
  if (task.discarded) {
    return new Refusal("discarded", `Task ${name} was discarded.`, { hint: `deskmoot run --task ${name}` });
  }
  if (isFinished(task) && !task.landed) return alreadyFinished(task);
  if (!task.run || task.run.root === root.id) return undefined;
  return new Refusal("replaced", `Run ${task.run.root} has since taken ${name} over.`, {
    hint: `deskmoot resume ${name}`,
  });
}
