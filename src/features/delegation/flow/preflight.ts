import { normalize } from "node:path";
import type { Delegation } from "../../../agents/delegation.ts";
import { dependencyOrder } from "../../../base/dependency-order.ts";
import { weakerOf } from "../../../desk/registered-agents.ts";
import type { RosterEntry } from "../../../engine/agent-jobs/agents.ts";
import { isWriting } from "../../../engine/records/agent-job.ts";
import type { AgentSpec } from "../../../engine/records/job-schema.ts";
import type { TreeOptions } from "./options.ts";

type EphemeralWorker = NonNullable<Delegation["ephemeral"]>;
type PreflightOptions = Pick<TreeOptions, "roster" | "autonomy" | "project" | "code" | "templates">;

export interface Leg extends Delegation {
  assignment: Pick<AgentSpec, "agent" | "model" | "effort" | "template" | "autonomy" | "ephemeral">;
}

const ASKED_BY_POLICY = {
  auto: undefined,
  "read-only": "read",
  "workspace-write": "edit",
  "danger-full-access": "full",
} as const;

/** Who does each delegation and with what rights, or every reason why the set cannot run on this Desk. */
export function preflight(
  set: Delegation[],
  options: PreflightOptions,
): { legs: Leg[] } | { faults: string[] } {
  const legs: Leg[] = [];
  const faults: string[] = [];

  for (const delegation of takingTurns(set)) {
    const entry = findEntry(delegation, options.roster);
    const found = [
      ...(entry ? unfitness(delegation, entry, options) : [nobodyFor(delegation, options.roster)]),
      ...(delegation.ephemeral ? workerFaults(delegation, delegation.ephemeral, options) : []),
      ...(isWriting(delegation.action) ? barsToWriting(options) : []),
    ];
    faults.push(...found.map((fault) => `delegation "${delegation.id}": ${fault}`));
    if (entry) legs.push({ ...delegation, assignment: assign(delegation, entry, options) });
  }
  return faults.length > 0 ? { faults } : { legs };
}

/** A worker comes from the portfolio alone, so a delegation can never name a program. */
export function findEntry(
  { agent, ephemeral, model }: Delegation,
  roster: RosterEntry[],
): RosterEntry | undefined {
  if (!ephemeral) return roster.find(({ name }) => name === agent);

  const portfolio = roster.filter(({ registered }) => !registered);
  const onRuntime = portfolio.filter(({ runtime }) => runtime === ephemeral.runtime);
  const wanted = model ?? ephemeral.model;
  return (
    portfolio.find(({ name }) => name === ephemeral.runtime) ??
    onRuntime.find((entry) => wanted !== undefined && entry.model === wanted) ??
    onRuntime[0]
  );
}

function nobodyFor({ agent, ephemeral }: Delegation, roster: RosterEntry[]): string {
  if (!ephemeral)
    return `there is no agent named ${agent} (there are: ${listed(roster.map(({ name }) => name))})`;

  const names = roster.flatMap(({ registered, name, runtime }) => (registered ? [] : [name, runtime]));
  return `the portfolio has no runtime ${ephemeral.runtime} (it has: ${listed(names)})`;
}

function unfitness({ action }: Delegation, entry: RosterEntry, { project }: PreflightOptions): string[] {
  const { name, capabilities, repositories, autonomy } = entry;
  const faults: string[] = [];

  if (!capabilities.includes(action)) faults.push(`${name} cannot ${action}, only ${listed(capabilities)}`);
  else if (isWriting(action) && autonomy === "read") faults.push(`${name} may only read`);

  if (project !== undefined && repositories && !repositories.includes(project)) {
    faults.push(`${name} may not work in the repository ${project}`);
  }
  return faults;
}

function workerFaults(
  { action }: Delegation,
  worker: EphemeralWorker,
  { autonomy, templates }: PreflightOptions,
): string[] {
  const { capabilities = [], autonomy_policy = "auto", template } = worker;
  const asked = ASKED_BY_POLICY[autonomy_policy];
  const faults: string[] = [];

  if (capabilities.length > 0 && !capabilities.includes(action)) {
    faults.push(`the worker's "capabilities" lack its action, ${action}`);
  }
  if (asked && weakerOf(asked, autonomy) !== asked) {
    const most = autonomy === "read" ? "read-only" : "workspace-write";
    faults.push(`${autonomy_policy} is more than this run was given, which is ${most}`);
  }
  if (asked === "read" && isWriting(action)) {
    faults.push('a read-only worker cannot implement: its "autonomy_policy" must be workspace-write');
  }
  if (template !== undefined && templates && !templates.includes(template)) {
    faults.push(`there is no template named ${template} (there are: ${listed(templates)})`);
  }
  return faults;
}

function barsToWriting({ autonomy, code }: PreflightOptions): string[] {
  return autonomy === "read" || !code ? ["this run may not change code, so no leg can implement"] : [];
}

function assign(delegation: Delegation, entry: RosterEntry, options: PreflightOptions): Leg["assignment"] {
  const { action, ephemeral, model, effort } = delegation;
  const most = weakerOf(entry.autonomy, options.autonomy);
  const asked = ASKED_BY_POLICY[ephemeral?.autonomy_policy ?? "auto"];

  return {
    agent: entry.name,
    model: model ?? ephemeral?.model,
    effort: effort ?? ephemeral?.effort,
    template: ephemeral?.template,
    autonomy: asked ?? (isWriting(action) ? most : "read"),
    ephemeral: ephemeral && true,
  };
}

function listed(names: string[]): string {
  return [...new Set(names)].join(", ") || "none";
}

/**
 * Legs that name one `worktree` work on one line of code: each comes to need the writer before it there.
 * The path is only a name, since an agent must not choose where on the disk a job writes.
 */
function takingTurns(set: Delegation[]): Delegation[] {
  const legs = new Map(set.map((leg) => [leg.id, leg]));
  const lastWriter = new Map<string, string>();
  const turns = new Map<Delegation, Delegation>();

  // In this order a new need never closes a cycle.
  for (const id of dependencyOrder(new Map(set.map(({ id, deps = [] }) => [id, deps]))).order) {
    const leg = legs.get(id);
    if (leg?.worktree === undefined) continue;

    const worktree = normalize(`${leg.worktree}/`);
    const before = lastWriter.get(worktree);
    if (before !== undefined) turns.set(leg, { ...leg, deps: [...new Set([...(leg.deps ?? []), before])] });
    if (isWriting(leg.action)) lastWriter.set(worktree, id);
  }
  return set.map((leg) => turns.get(leg) ?? leg);
}
