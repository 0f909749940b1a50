import type { Delegation } from "../../../../agents/delegation.ts";
import type { RecipeDefinition } from "../../../../desk/templates/recipes.ts";
import { quoted } from "../../../../engine/agent-jobs/wording.ts";
import { isJudging, isWriting } from "../../../../engine/records/agent-job.ts";
import type { AgentJob, AgentJobResult } from "../../../../engine/records/job-schema.ts";
import type { Recipe, RecipeContext } from "../tree-types.ts";
import {
  assignedTo,
  chosenFor,
  isSame,
  leastUsed,
  portfolioOf,
  type RecipeWorker,
  workersOf,
} from "./workers.ts";

const VERIFY_RULES = `You verify work that others did. Their reports are claims: judge by what you see for yourself, against the whole goal.

List what the goal requires, and find evidence for each point. If there is code, build it, run its tests and try it as a user would, with awkward input too. Your folder is thrown away, so you may write scratch tests there, but a repair of yours reaches nobody. Look hardest where separately written parts meet, for requirements that nobody took on, and for tests that were bent to pass. If the work is an answer, check each claim against its source.

Ask for changes on any failure that you can show, with the command or input, what you expected and what happened. Taste is no failure. Approve only what you have confirmed, and say what you ran.`;

/** Where the `work` is to implement, only a leg that writes code counts as having produced something. */
export function verified(work: RecipeDefinition["work"]): Recipe {
  const delivers = ({ action }: Delegation): boolean => work !== "implement" || isWriting(action);
  return { shape: (set, context) => withVerify(set, context, delivers), verdict };
}

/** Producers, of which at least one `delivers`, and then verify legs that need them all. */
function withVerify(
  set: Delegation[],
  context: RecipeContext,
  delivers: (leg: Delegation) => boolean,
): Delegation[] {
  const producers = set.filter((leg) => !isVerify(leg));
  const verifies = set.filter(isVerify);

  if (!producers.some(delivers)) {
    // With nothing new to judge, another verify would only be a second throw of the dice.
    if (context.generation > 0) return [];
    producers.push(wholeGoal(freeId("produce", set), producers, context));
  }
  if (verifies.length === 0) {
    verifies.push({ id: freeId("verify", set), action: "review", prompt: "Verify that the goal is met." });
  }

  const ids = producers.map(({ id }) => id);
  const { authors, judges } = assignWorkers(producers, verifies, context);
  return [
    ...producers.map((leg, index) => ({
      ...assignedTo(leg, authors[index] as RecipeWorker, context),
      deps: leg.deps?.filter((id) => ids.includes(id)),
    })),
    ...verifies.map((leg, index) => ({
      ...assignedTo({ ...leg, action: "review" }, judges[index] as RecipeWorker, context),
      prompt: `${leg.prompt}\n\n${VERIFY_RULES}`,
      deps: ids,
      synthesis_rule: "verify" as const,
      failure_policy: leg.failure_policy === "escalate_human" ? leg.failure_policy : ("escalate" as const),
    })),
  ];
}

function isVerify({ id, action, deps = [], synthesis_rule }: Delegation): boolean {
  if (isWriting(action)) return false;
  return synthesis_rule === "verify" || /^verif/i.test(id) || (isJudging(action) && deps.length > 0);
}

function freeId(wanted: string, set: Delegation[]): string {
  let id = wanted;
  for (let count = 2; set.some((leg) => leg.id.toLowerCase() === id); count++) id = `${wanted}-${count}`;
  return id;
}

/** For a coordinator that planned no producer. What it said instead may still be a useful plan. */
function wholeGoal(id: string, before: Delegation[], { options, coordinator }: RecipeContext): Delegation {
  const notes = coordinator.result?.summary ?? coordinator.result?.answer?.trim();
  const prompt = [
    // A leg's first line becomes the subject of its commit.
    coordinator.title,
    "Do all that the goal asks.",
    notes && `The coordinator's notes:\n\n${quoted(notes)}`,
  ];
  return {
    id,
    action: options.code && options.autonomy !== "read" ? "implement" : "ask",
    prompt: prompt.filter(Boolean).join("\n\n"),
    deps: before.map((leg) => leg.id),
  };
}

/** The coordinator's own word, with a warning if the work was judged by whoever did it. */
function verdict(legs: AgentJob[], continuation: AgentJob): AgentJobResult {
  const result = continuation.result ?? {};
  const judges = legs.filter(({ action, needs }) => isJudging(action) && needs.length > 0);
  const authors = legs.filter((leg) => !judges.includes(leg));
  const partial = judges.find((judge) =>
    authors.some(({ agent, model }) => agent === judge.agent && model === judge.model),
  );
  if (!partial || result.decision === "blocked") return result;

  const warning = `Not independent: ${partial.agent} verified its own work, in a fresh session. Add another agent to models.yaml for a second opinion.`;
  return {
    ...result,
    summary: [result.summary ?? result.answer?.trim(), warning].filter(Boolean).join("\n"),
  };
}

/** Who produces and who verifies. The coordinator's choices stand as long as nobody judges their own work. */
function assignWorkers(
  producers: Delegation[],
  verifies: Delegation[],
  context: RecipeContext,
): { authors: RecipeWorker[]; judges: RecipeWorker[] } {
  const workers = workersOf(context);
  const pastAuthors = context.earlier
    .filter(({ synthesis_rule }) => synthesis_rule !== "verify")
    .flatMap((leg) => chosenFor(leg, context) ?? []);
  const strongest = workers.find(({ id }) => id === portfolioOf(context.options)[0]?.name) as RecipeWorker;
  let authors = producers.map((leg) => chosenFor(leg, context) ?? pastAuthors[0] ?? strongest);

  const judges: RecipeWorker[] = [];
  for (const leg of verifies) {
    const chosen = chosenFor(leg, context);
    const writers = [...pastAuthors, ...authors];
    const pick = (barred: RecipeWorker[]): RecipeWorker | undefined => {
      const isFree = (worker: RecipeWorker): boolean => !barred.some((other) => isSame(other, worker));
      if (chosen && isFree(chosen)) return chosen;
      return workers.some(isFree) ? leastUsed(workers.filter(isFree), writers) : undefined;
    };
    const judge = pick(writers) ?? pick(pastAuthors) ?? chosen ?? strongest;

    // Where everyone was given a part, the judge hands theirs on, if there is anyone to take it.
    const relief = writers.find((writer) => !isSame(writer, judge)) ?? judge;
    authors = authors.map((author) => (isSame(author, judge) ? relief : author));
    judges.push(judge);
  }
  return { authors, judges };
}
