import { UsageError } from "../../base/refusal.ts";
import type { Capability } from "../../desk/registered-agents.ts";
import { findRecipe } from "../../desk/templates/recipes.ts";
import type { OrchestraRequest } from "./plan-orchestra.ts";

const COURTESY = /^(?:[\s#*>-]|please\b,?|(?:can|could|would) you\b)*/i;
const REVIEWING = /^(?:code[- ])?review\b/i;
const IMPLEMENTING =
  /^(?:implement|fix|add|build|create|write|make|change|update|edit|remove|delete|rename|refactor|replace|move|migrate|upgrade|port|extract|convert)\b/i;
const NAMES_PULL =
  /^(?:(?:code[- ])?review\s+(?:(?:the|this|my)\s+)?)?(?:(?:PR|pull[- ]request)[\s:-]*#?|(?<=\s)#)([1-9]\d{0,8})\b/i;
const LINKS_PULL = /^(?:(?:code[- ])?review:?\s+)?<?https?:\/\/\S+\/pull\/(\d+)/i;

interface Cues {
  /** The command is `orchestrate`. */
  coordinates: boolean;
  action?: Capability;
  recipe?: string;
  goal?: string;
  hasTask: boolean;
  /** A branch, a range or a pull request is named. */
  hasChange: boolean;
  /** A flag asks for something that only code has, such as a merge. */
  wantsCode: boolean;
  inRepository: boolean;
}

/** What kind of work is meant, and what the first job does about it. */
export function intentOf(cues: Cues): { work: OrchestraRequest["work"]; action: Capability } {
  const work = workOf(cues);
  const leadsOnly = cues.recipe !== undefined || (cues.coordinates && cues.action === undefined);
  return { work, action: leadsOnly || work === "open" ? "ask" : work };
}

function workOf(cues: Cues): OrchestraRequest["work"] {
  const { recipe, action, inRepository } = cues;
  const ofRecipe = findRecipe(recipe)?.work;
  if (ofRecipe && action && action !== ofRecipe) {
    throw new UsageError(
      `The recipe ${recipe} is there to ${ofRecipe}, so --action ${action} does not fit it.`,
    );
  }
  if (ofRecipe) return ofRecipe;

  if (action === "ask") return recipe ? "ask" : "open";
  if (action) return action;
  if (cues.hasChange) return "review";
  if (cues.hasTask || cues.wantsCode) return "implement";
  if (!inRepository) return "open";
  return recipe ? "implement" : cues.coordinates ? "open" : byWording(cues.goal ?? "");
}

/** The pull request that a goal opens with. One that it mentions later is only context. */
export function pullNamedIn(goal: string): number | undefined {
  const linked = LINKS_PULL.exec(openingOf(goal))?.[1];
  if (linked) {
    throw new UsageError(
      `A link may lead to any repository, so it is not fetched. In that repository's clone, pass --pr ${linked}.`,
    );
  }

  const number = NAMES_PULL.exec(openingOf(goal))?.[1];
  return number === undefined ? undefined : Number(number);
}

function openingOf(goal: string): string {
  return goal.slice(0, 200).replace(COURTESY, "");
}

function byWording(goal: string): OrchestraRequest["work"] {
  const opening = openingOf(goal);
  return REVIEWING.test(opening) ? "review" : IMPLEMENTING.test(opening) ? "implement" : "open";
}
