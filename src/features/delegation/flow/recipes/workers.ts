import type { Delegation } from "../../../../agents/delegation.ts";
import type { RosterEntry } from "../../../../engine/agent-jobs/agents.ts";
import { isWriting } from "../../../../engine/records/agent-job.ts";
import type { TreeOptions } from "../options.ts";
import { findEntry } from "../preflight.ts";
import type { RecipeContext } from "../tree-types.ts";

/** A portfolio entry, and the model that replaces its own. */
export interface RecipeWorker {
  id: string;
  runtime: string;
  model?: string | undefined;
}

export function portfolioOf({ roster }: TreeOptions): RosterEntry[] {
  return roster.filter(({ registered }) => !registered);
}

/** Who can take a leg, strongest first. The coordinator comes last, as it shares its plan's assumptions. */
export function workersOf({ options, coordinator }: RecipeContext): RecipeWorker[] {
  const planner = options.roster.find(({ name }) => name === coordinator.agent)?.portfolio;
  return portfolioOf(options)
    .map(({ name, runtime }) => ({ id: name, runtime }))
    .sort((one, other) => Number(one.id === planner) - Number(other.id === planner));
}

/** Whom the coordinator asked for, if the Desk has them. */
export function chosenFor(leg: Delegation, { options }: RecipeContext): RecipeWorker | undefined {
  const entry = findEntry(leg, options.roster);
  if (!entry) return undefined;

  // To spell out the model that an entry has anyway does not make it another worker.
  const usual = portfolioOf(options).find(({ name }) => name === entry.portfolio)?.model;
  const model = leg.model ?? leg.ephemeral?.model ?? (leg.agent ? entry.model : undefined);
  return { id: entry.portfolio, runtime: entry.runtime, model: model === usual ? undefined : model };
}

export function isSame(one: RecipeWorker, other: RecipeWorker): boolean {
  return one.id === other.id && one.model === other.model;
}

/** The worker that has least in common with those who are `busy`: another runtime, or else another entry. */
export function leastUsed(workers: RecipeWorker[], busy: RecipeWorker[]): RecipeWorker {
  const sharing = (worker: RecipeWorker, field: keyof RecipeWorker): number =>
    busy.filter((other) => other[field] === worker[field]).length;

  return workers.toSorted(
    (one, other) =>
      sharing(one, "id") - sharing(other, "id") || sharing(one, "runtime") - sharing(other, "runtime"),
  )[0] as RecipeWorker;
}

/** The leg as an ephemeral worker's, with the rights that its action needs and no say in the set's rules. */
export function assignedTo(leg: Delegation, worker: RecipeWorker, context: RecipeContext): Delegation {
  const { id, action, prompt, timeout, retry, phase, worktree, artifacts, ephemeral } = leg;
  const chosen = chosenFor(leg, context);
  // An effort is a word of one runtime, which another may refuse.
  const effort = chosen?.id === worker.id ? (leg.effort ?? ephemeral?.effort) : undefined;
  const writing = context.options.autonomy === "full" ? "danger-full-access" : "workspace-write";

  return {
    id,
    action,
    prompt,
    timeout,
    retry,
    phase,
    worktree,
    artifacts,
    ephemeral: {
      runtime: worker.id,
      model: worker.model,
      effort,
      template: ephemeral?.template,
      role: ephemeral?.role,
      autonomy_policy: isWriting(action) ? writing : undefined,
    },
    // Any other policy would let the run go on as if this leg had not been needed.
    failure_policy: leg.failure_policy === "escalate_human" ? "escalate_human" : "block_parent",
  };
}
