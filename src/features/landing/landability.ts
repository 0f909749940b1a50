import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { readProject } from "../../desk/projects/project.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import type { Task } from "../../desk/tasks/task.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import type { Store } from "../../store/store.ts";
import { readGate } from "./read-gate.ts";

interface Landability {
  /** `land` through an open gate, or `accept` where a person's word would open it. */
  by: "land" | "accept";
  commit: string;
  target: string;
}

/** How the task's branch could land as it is, if at all. A gate that cannot be read is shut. */
export async function readLandability(
  desk: Store,
  task: Task,
  env: NodeJS.ProcessEnv,
): Promise<Landability | undefined> {
  try {
    const open = await openKnownProject(desk, readProject(desk, task.project), env);
    const question = { task, planned: {}, asker: null, pull: null };
    const { delivery, target, missing } = await readGate(desk, open, question, env);
    if (!delivery) return undefined;

    const { commit } = delivery;
    if (missing.length === 0) return { by: "land", commit, target };

    const accepted = { by: OPERATOR, reason: "", commit, at: now() };
    const withWord = await readGate(desk, open, { ...question, planned: { accepted } }, env);
    return withWord.missing.length === 0 ? { by: "accept", commit, target } : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
