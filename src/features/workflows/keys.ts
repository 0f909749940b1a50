import { compareText } from "../../base/collections.ts";
import { digest, slug } from "../../base/names.ts";
import { type Definition, inputVariable } from "./definition/schema.ts";
import type { PlannedStage } from "./flow/options.ts";

const NAME_LENGTH = 40;

/**
 * Gives each stage its job's key. A stage keeps the key that it has in `earlier` unless it changed, is
 * `outdated`, or needs one that got a new key. A new key holds the revision, so an edit that is undone does not
 * revive a job whose effects have since been overwritten.
 */
export function keyStages(
  { stages, inputs }: Pick<Definition, "stages" | "inputs">,
  earlier: PlannedStage[],
  revision: number,
  outdated?: ReadonlySet<string>,
): PlannedStage[] {
  const before = new Map(earlier.map((stage) => [stage.name, stage]));
  const keys = new Map<string, string>();

  return stages.map((stage) => {
    const { name, agent, title, run, type } = stage;
    const variables = run === undefined ? undefined : variablesNamedIn(run, inputs);
    const sources = stage.from.map((source) =>
      "stage" in source ? keys.get(source.stage) : [source.file, source.text],
    );
    const { priority, timeout, retry, approve } = stage;
    const definition = [name, agent, title, run, type, priority, timeout, retry, approve];
    const fingerprint = digest(JSON.stringify([definition, variables, sources]), 16);

    const last = before.get(name);
    const key =
      last?.fingerprint === fingerprint && !outdated?.has(name)
        ? last.key
        : `${slug(name, "stage", NAME_LENGTH)}-${digest(`${fingerprint} ${revision}`, 10)}`;
    keys.set(name, key);
    return { ...stage, variables, key, fingerprint, ...(last?.key === key && { choice: last.choice }) };
  });
}

/** A command gets only the inputs that it names, so no other can have shaped its result. */
function variablesNamedIn(command: string, inputs: Definition["inputs"]): PlannedStage["variables"] {
  const named = new Set(command.match(/\bINPUT_\w+/g));
  const variables = Object.entries(inputs)
    .map(([name, value]) => [inputVariable(name), value] as const)
    .filter(([variable]) => named.has(variable))
    .sort(([a], [b]) => compareText(a, b));
  return variables.length > 0 ? Object.fromEntries(variables) : undefined;
}
