import { evidenceFor } from "../../../desk/tasks/evidence.ts";
import { RECIPE_DEFINITIONS } from "../../../desk/templates/recipes.ts";
import { isJudging, isWriting, type Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentSpec } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";
import { firstPrompt } from "../../ask/flow.ts";
import { REVIEW_ENDING, reviewRequest } from "../../review/flow/prompt.ts";
import { type ReviewSubject, reviewerSeat } from "../../review/flow/subject.ts";
import { DRIVER_ENDING, driverRules } from "../../run/flow/driver.ts";
import { briefSections } from "../../tasks/flow/brief.ts";
import type { OrchestraOptions } from "./options.ts";
import { panel } from "./recipes/panel.ts";
import { verified } from "./recipes/verified.ts";
import type { Recipe, TreePlan } from "./tree-types.ts";

export const RECIPES: Record<string, Recipe> = Object.fromEntries(
  RECIPE_DEFINITIONS.map(({ name, pattern, work }) => [
    name,
    pattern.kind === "panel" ? panel(pattern.lenses) : verified(work),
  ]),
);

/** `start` is where the task's branch stands, if it holds work already. */
export function treePlanOf(options: OrchestraOptions, run: Run, start?: string): TreePlan {
  const { tree, lead, ending } = options;
  const subject = isJudging(lead.action) ? reviewedSubject(options, run) : undefined;
  const first: AgentSpec = {
    key: "lead",
    name: lead.coordinates ? "coordinate" : lead.action,
    title: run.title,
    action: lead.action,
    agent: lead.agent,
    template: tree.recipe,
    delegates: true,
    filter: lead.question?.filter || undefined,
    timeout: tree.timeout,
    ...(subject ? reviewRequest(subject) : { prompt: leadPrompt(options, run) }),
    attachments: lead.attachments,
    ...(isWriting(lead.action) && { autonomy: tree.autonomy, allow: ending?.delivery.allow }),
  };
  const shaping = tree.recipe === undefined ? undefined : RECIPES[tree.recipe];
  const untold = lead.question !== undefined || (isJudging(lead.action) && !lead.coordinates);
  return { ...tree, start: start ?? tree.start, first, shaping, untold };
}

/** The task under review, if there is one. This review runs no checks. */
export function reviewedSubject(options: OrchestraOptions, run: Run): ReviewSubject | undefined {
  const { reviewed_task: task, tree } = options;
  if (!task || tree.start === undefined || tree.base === undefined) return undefined;

  const delivery = { base: tree.base, commit: tree.start, files: task.files };
  const evidence = evidenceFor(task, tree.start);
  return {
    ...task,
    address: reviewerSeat(run),
    delivery,
    evidence,
    unchecked: true,
    folder: run.site?.folder,
  };
}

function leadPrompt({ tree, lead, ending, change }: OrchestraOptions, { site }: Run): Prompt {
  if (lead.question) {
    const { input, prompt } = lead.question;
    return firstPrompt(lead.question, { input, prompt: prompt === undefined ? undefined : tree.goal });
  }

  const { base, start: head } = tree;
  const diff =
    base !== undefined && head !== undefined
      ? [`## The change: ${change}\n\nYour folder holds it at commit ${head}.`, { diff: { base, head } }]
      : [];

  if (isWriting(lead.action) && ending) {
    const { delivery } = ending;
    return [
      { guidance: "You are implementing a task in a repository, with nobody watching." },
      ...briefSections(delivery.brief, [...delivery.history.guidance, delivery.feedback ?? ""]),
      { guidance: driverRules({ checks: delivery.place.checks }, delivery.protect, site?.folder) },
      { guidance: DRIVER_ENDING },
    ].filter(Boolean);
  }
  const verdict = isJudging(lead.action) ? [{ guidance: REVIEW_ENDING }] : [];
  return ["## Request", tree.goal, ...diff, ...verdict];
}
