import { dependencyOrder } from "../../../base/dependency-order.ts";
import type { Path } from "../../../base/schema.ts";
import { neededStages } from "../flow/options.ts";
import type { StageDraft } from "./draft.ts";
import { areEnough, describeSize, LIMITS, quoteShort, type WorkflowFault } from "./faults.ts";
import type { SourceFiles } from "./files.ts";
import { STAGE_DEFAULTS, type Stage, type StageSource } from "./schema.ts";

interface StageLookup {
  agents: string[];
  files: SourceFiles;
  faults: WorkflowFault[];
}

interface Names {
  stages: Map<string, StageDraft>;
  listed: string[];
}

/** Looks up all that the stages name, and gives them in the order of their dependencies. */
export function resolveStages(drafts: StageDraft[], lookup: StageLookup): Stage[] {
  const byName = stagesByName(drafts, lookup.faults);
  const names = { stages: byName, listed: [...byName.keys()] };
  const stages = new Map<string, Stage>();

  for (const draft of drafts) {
    checkWork(draft, lookup);
    const stage = toStage(draft, sourcesOf(draft, names, lookup));
    if (byName.get(stage.name) === draft) stages.set(stage.name, stage);
  }

  const { order, cycles } = dependencyOrder(
    new Map([...stages].map(([name, stage]) => [name, neededStages(stage)])),
  );
  for (const { name: stage, shown } of cycles) {
    lookup.faults.push({
      path: [...(byName.get(stage)?.path ?? []), "from"],
      message: `These stages wait for each other in a cycle: ${shown}.`,
    });
  }
  return order.flatMap((name) => stages.get(name) ?? []);
}

/** A stage with an unsound name still has it, so that those that name it get no fault of their own. */
function nameOf({ written }: StageDraft): string {
  return typeof written.name === "string" ? written.name : "";
}

function stagesByName(drafts: StageDraft[], faults: WorkflowFault[]): Map<string, StageDraft> {
  const byName = new Map<string, StageDraft>();
  for (const draft of drafts) {
    const name = nameOf(draft);
    if (byName.has(name)) {
      const message = `Duplicate name: there is already a stage ${quoteShort(name)}.`;
      faults.push({ path: [...draft.path, "name"], message });
    } else if (name !== "") byName.set(name, draft);
  }
  return byName;
}

function checkWork({ agent, run, path, written }: StageDraft, { agents, faults }: StageLookup): void {
  const has = (key: string): boolean => written[key] !== undefined && written[key] !== null;
  const object = (key: string, message: string): void => void faults.push({ path: [...path, key], message });

  if (has("agent") && has("run")) object("run", "A stage has `agent` or `run`, not both.");
  else if (!has("agent") && !has("run") && !has("title"))
    object("title", "A stage needs a `title` for an agent, or a command under `run`.");
  else if (has("agent") && !has("title"))
    object("title", "An agent's stage needs a `title` that says what to do.");

  if (run?.includes("\0")) object("run", "The command holds a NUL character.");
  if (run && Buffer.byteLength(run) > LIMITS.commandBytes) {
    object(
      "run",
      `The command is over the limit of ${describeSize(LIMITS.commandBytes)}. Put it in a script.`,
    );
  }

  if (agent === undefined || agents.includes(agent)) return;
  faults.push({
    path: [...path, "agent"],
    message: `Unknown agent ${quoteShort(agent)}.`,
    unmatched: { name: agent, known: agents },
    advice: agents.length > 0 ? `The agents are ${agents.join(", ")}.` : "List it in the Desk's models.yaml.",
  });
}

function sourcesOf({ from = [], path }: StageDraft, names: Names, lookup: StageLookup): StageSource[] {
  const seen = new Set<string>();
  return [from].flat().flatMap((name, index) => {
    if (seen.has(name) || areEnough(lookup.faults)) return [];
    seen.add(name);
    return sourceNamed(name, [...path, "from", ...(Array.isArray(from) ? [index] : [])], names, lookup) ?? [];
  });
}

/** A stage wins over a file of the same name, which `./name` still reaches. */
function sourceNamed(
  name: string,
  path: Path,
  names: Names,
  { files, faults }: StageLookup,
): StageSource | undefined {
  if (names.stages.has(name)) return { stage: name };

  const reading = files.read(name, LIMITS.fileBytes);
  if (reading && "text" in reading) return { file: name, text: reading.text };

  if (!/[./\\]/.test(name)) {
    faults.push({
      path,
      message: `Unknown stage ${quoteShort(name)}.`,
      unmatched: { name, known: names.listed },
    });
  } else if (reading) {
    faults.push({ path, message: `${quoteShort(name)} cannot be used. ${reading.flaw}` });
  } else {
    faults.push({
      path,
      message: `Missing file ${quoteShort(name)}.`,
      unmatched: { name, known: files.neighbours(name) },
      advice: `Paths start from ${files.folder}.`,
    });
  }
  return undefined;
}

function toStage(draft: StageDraft, from: StageSource[]): Stage {
  const { agent, title, run, timeout } = draft;
  return {
    name: nameOf(draft),
    agent,
    title,
    run,
    from,
    type: draft.type?.toLowerCase() ?? STAGE_DEFAULTS.type,
    priority: draft.priority ?? STAGE_DEFAULTS.priority,
    timeout,
    retry: draft.retry ?? STAGE_DEFAULTS.retry,
    approve: draft.approve ?? STAGE_DEFAULTS.approve,
  };
}
