import type { Delegation } from "../../../../agents/delegation.ts";
import { describeFindings } from "../../../../agents/result.ts";
import type { Lens } from "../../../../desk/templates/recipes.ts";
import { quoted } from "../../../../engine/agent-jobs/wording.ts";
import type { AgentJob, AgentJobResult } from "../../../../engine/records/job-schema.ts";
import type { Recipe, RecipeContext } from "../tree-types.ts";
import { mergeFindings } from "./findings.ts";
import { assignedTo, chosenFor, leastUsed, type RecipeWorker, workersOf } from "./workers.ts";

const COORDINATOR = "coordinator";

const PANEL_RULES = `You are one reviewer on a panel. The others have other lenses, so go deep on yours. Read the code around the change, and edit nothing.

Report only what this change causes or makes worse, and only what you have confirmed in the code. Give each fault one finding, with its file and line, the input or sequence that shows it, and a remedy. Ask for changes only if a fault must be fixed before the change goes in; lesser ones can go with an approval. To find nothing is a good result.`;

export function panel(lenses: Lens[]): Recipe {
  return {
    // A panel sits once, so that a coordinator cannot ask again until it likes the answer.
    shape: (set, context) =>
      context.generation === 0 ? mixed(throughLenses(set, lenses), lenses.length, context) : [],
    digest,
    verdict,
  };
}

function digest(legs: AgentJob[]): string {
  const findings = describeFindings(mergeFindings(legs.map(opinionOf)));
  const list = findings.length > 0 ? `Its findings, each given once:\n\n${quoted(findings.join("\n"))}` : "";
  return ["## The panel has sat", tally(legs), list].filter(Boolean).join("\n\n");
}

function verdict(legs: AgentJob[], continuation: AgentJob): AgentJobResult {
  const own = continuation.result ?? {};
  const decision = decide(legs, own.decision);
  const overruled = own.decision !== undefined && own.decision !== decision;
  const objects = decision === "changes_requested" && deciding(legs, decision).length === 0;

  const summary = [
    tally(legs),
    objects && `Changes requested by the ${COORDINATOR}.`,
    sameModelWarning(legs),
    !overruled && (own.summary ?? (own.decision ? undefined : own.answer?.trim())),
  ]
    .filter(Boolean)
    .join("\n");
  const findings = mergeFindings([
    ...legs.map(opinionOf),
    { lens: COORDINATOR, findings: own.findings ?? [] },
  ]);
  return { decision, summary, findings };
}

/** Every lens, with what the coordinator wrote for it, and then any further legs of its own. */
function throughLenses(set: Delegation[], lenses: Lens[]): Delegation[] {
  const spare = [...set];
  const take = (fits: (leg: Delegation) => boolean): Delegation | undefined => {
    const index = spare.findIndex(fits);
    return index < 0 ? undefined : spare.splice(index, 1)[0];
  };

  const exact = lenses.map((lens) => take(({ id }) => id.toLowerCase() === lens.id));
  const named = lenses.map((lens, index) => exact[index] ?? take(({ id }) => lens.named.test(id)));
  const briefed = lenses.map((lens, index) => {
    const leg = named[index] ?? spare.shift();
    const prompt = [lens.questions, leg && `For this change in particular:\n\n${leg.prompt}`];
    return { ...leg, id: named[index]?.id ?? lens.id, prompt: prompt.filter(Boolean).join("\n\n") };
  });

  return [...briefed, ...spare].map((leg) => ({
    ...leg,
    action: "review",
    prompt: `${leg.prompt}\n\n${PANEL_RULES}`,
  }));
}

/** The coordinator's choice of reviewers stands unless it gave every lens to one. */
function mixed(legs: Delegation[], lensCount: number, context: RecipeContext): Delegation[] {
  const chosen = legs.map((leg) => chosenFor(leg, context));
  const isMixed = new Set(chosen.slice(0, lensCount).flatMap((worker) => worker?.id ?? [])).size > 1;
  const workers = workersOf(context);
  const busy: RecipeWorker[] = [];

  return legs.map((leg, index) => {
    const wanted = chosen[index];
    const worker = isMixed && wanted ? wanted : leastUsed(wanted ? [wanted, ...workers] : workers, busy);
    busy.push(worker);
    return assignedTo(leg, worker, context);
  });
}

/** The coordinator can add an objection, but never take one away. */
function decide(legs: AgentJob[], own: string | undefined): string {
  if (deciding(legs, "changes_requested").length > 0) return "changes_requested";
  if (legs.length === 0 || deciding(legs, "approved").length < legs.length) return "blocked";
  return own === "changes_requested" ? own : "approved";
}

function deciding(legs: AgentJob[], decision: string): AgentJob[] {
  return legs.filter(({ result }) => result?.decision === decision);
}

function tally(legs: AgentJob[]): string {
  const against = deciding(legs, "changes_requested");
  const inFavour = deciding(legs, "approved");
  const silent = legs.filter((leg) => !against.includes(leg) && !inFavour.includes(leg));
  const say = (words: string, those: AgentJob[]): string[] =>
    those.length > 0 ? [`${words} ${those.map(({ name, agent }) => `${name} (${agent})`).join(", ")}.`] : [];

  return [
    ...say("Changes requested by", against),
    ...say("No verdict from", silent),
    ...say("Approved by", inFavour),
  ].join(" ");
}

function sameModelWarning([first, ...rest]: AgentJob[]): string | undefined {
  if (!first || rest.some(({ agent, model }) => agent !== first.agent || model !== first.model))
    return undefined;
  return `Not independent: every lens ran on ${first.agent}. Add another agent to models.yaml for a mixed panel.`;
}

/** A lens that objects without a list has its reason in its summary. */
function opinionOf({ name, result = {} }: AgentJob): { lens: string; findings: unknown[] } {
  const { decision, summary, findings = [] } = result;
  const isBare = decision === "changes_requested" && findings.length === 0 && summary;
  return { lens: name, findings: isBare ? [summary] : findings };
}
