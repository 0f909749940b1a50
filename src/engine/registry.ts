import { Refusal } from "../base/refusal.ts";
import type { Store } from "../store/store.ts";
import type { Action, Actions } from "./action.ts";
import type { Context } from "./context.ts";
import type { Fleet } from "./fleet.ts";
import type { Flow } from "./flow.ts";
import type { Run } from "./records/run.ts";
import type { FlowReport } from "./report.ts";

type Lazy<Value> = () => Promise<Value>;

/** What one feature or integration gives the engine. Each part is loaded only by a command that needs it. */
export interface Feature {
  /** A module whose default export lists actions. */
  actions?: Lazy<{ default: Action[] }>;
  /** By the name that a run's record has under `flow`. */
  flows?: Record<string, Lazy<Flow>>;
  /** What a flow adds to the report of its runs, by the same name. */
  reports?: Record<string, Lazy<FlowReport>>;
  /** Describes an agent that sits in the seat and is not among this machine's processes. */
  findAgent?: Lazy<(desk: Store, address: string, env: NodeJS.ProcessEnv) => Promise<string | undefined>>;
  /** Connects to the queue at `url`, whose workers then do the jobs. */
  openFleet?: Lazy<(url: string, context: Context) => Promise<Fleet>>;
  /** Upkeep after a run has ended. */
  afterRun?: Lazy<(desk: Store) => Promise<void>>;
}

/** All that the engine knows of the layers above it. It comes with the context. */
export type Registry = readonly Feature[];

export async function loadActions(registry: Registry): Promise<Actions> {
  const modules = await Promise.all(registry.flatMap(({ actions }) => actions?.() ?? []));
  return new Map(modules.flatMap((module) => module.default).map((action) => [action.name, action]));
}

export async function loadFlow(registry: Registry, { id, flow }: Pick<Run, "id" | "flow">): Promise<Flow> {
  const load = new Map(registry.flatMap(({ flows = {} }) => Object.entries(flows))).get(flow);
  if (load) return load();

  throw new Refusal("unknown-flow", `Run ${id} follows the flow ${flow}, which this version lacks.`, {
    hint: "Upgrade Deskmoot.",
  });
}
