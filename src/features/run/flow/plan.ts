import type { TaskPlan } from "../../../desk/tasks/schema.ts";
import { folderRule, quoted } from "../../../engine/agent-jobs/wording.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import { briefSections, describePlan } from "../../tasks/flow/brief.ts";
import { briefAfter, briefedOn, guidanceIn } from "../../tasks/flow/steering.ts";
import { successorsOf } from "./driver.ts";
import type { TaskFlowState } from "./state.ts";

const PLAN_ENDING = `## Your plan

Answer in Markdown, briefly enough for a person to read it in a minute or two. Use these three headings:
- "Plan": the steps in order, with the files that each changes and the tests that will show that it works.
- "Assumptions": a list of what you took for granted where the goal and the code leave it open.
- "Questions": a list of what only the person can decide, each with what you will do unless they answer.
Leave out a heading that would have nothing under it.`;

/** As `## Questions`, `**Open questions:**` or `Questions:`. */
const LIST_HEADING = /^[#*_ ]{0,9}(?:open )?(assumptions|questions)[*_: ]{0,9}$/i;
const PLAN_HEADING = /^[#*_ ]{0,9}plan[*_: ]{0,9}$/i;
const OTHER_HEADING = /^(#{1,6} |\*\*[^*]+\*\*:?$)/;
const ITEM = /^ ?(?:[-*+]|\d+[.)]) +/;
const NOTHING = /^[*_(]*(none|n\/a)[.*_)]*$/i;
const FENCE = /^\s*(```|~~~)/;

/** Has an agent write a plan and revise it, until a person approves it. It then belongs to the brief. */
export function agreeOnPlan(state: TaskFlowState): void {
  const { script, options } = state;
  if (!options.planning) return;

  let { earlier } = options.planning;
  for (let number = 1; ; number++) {
    const job = askForPlan(state, options.planning.commit, number, earlier);
    const plan = { ...readPlan(job.result), agent: job.agent ?? "", approved: false };
    if (describePlan(plan) === "") {
      state.halt("failed", `${job.agent} gave no plan.`, `${state.resumeCommand} retry`);
      continue;
    }

    script.record({ kind: "planned", plan });
    const answer = awaitWord(state, plan);
    if (answer) state.guidance.push(answer);
    earlier = plan;
    if (script.lastVerb !== "continue") continue;

    script.record({ kind: "planned", plan: { ...plan, approved: true } });
    options.brief = { ...options.brief, plan: describePlan(plan) };
    // An earlier session would be given only the news, and not the brief.
    state.session = undefined;
    return;
  }
}

function awaitWord(state: TaskFlowState, { agent }: TaskPlan): string {
  const reason = `The plan of ${agent} waits for your approval.`;
  const hint = `${state.resumeCommand} continue\nor have it revised: ${state.resumeCommand} answer "<your answer>"`;
  state.checkpoint("blocked", reason, hint);
  return state.script.ask({ outcome: "paused", reason, hint, needs_answer: true });
}

function askForPlan(
  state: TaskFlowState,
  commit: string,
  number: number,
  earlier?: TaskPlan,
): DoneJob<"ask"> {
  const { script, options, words } = state;
  const brief = { ...briefAfter(options.brief, words), plan: undefined };
  const prompt: Prompt = [
    "You are planning a task in a repository. Read the code in your folder, and change nothing. A person will approve your plan or answer it, and then an agent that has only the goal and the plan will carry it out.",
    ...folderRule(script.run.site?.folder),
    ...briefSections(brief, [...state.guidance, ...guidanceIn(words)]),
    ...(earlier ? [revisionRequest(earlier)] : []),
    { guidance: PLAN_ENDING },
  ];

  const job = script.job({
    key: `plan-${number}`,
    name: number === 1 ? "plan" : "revise the plan",
    action: "ask",
    agent: options.driver,
    fallbacks: successorsOf(options.driver ?? "", options),
    timeout: options.timeout,
    place: { kind: "commit", commit },
    fail_on: ["failed"],
    steerable: true,
    attachments: brief.attachments,
    ...briefedOn(words),
    prompt,
  });
  if (job.reopened?.instructions) state.guidance.push(job.reopened.instructions);
  return job;
}

function revisionRequest(earlier: TaskPlan): string {
  return `## The plan so far\n\nRevise it by what the person in charge has said, and give it whole again.\n\n${quoted(describePlan(earlier))}`;
}

/** Takes the two lists out of an answer. All else is the plan's text, so an answer of another form loses nothing. */
export function readPlan({
  answer = "",
  questions = [],
}: {
  answer?: string;
  questions?: string[];
}): Pick<TaskPlan, "text" | "assumptions" | "questions"> {
  const text: string[] = [];
  const lists = { assumptions: [] as string[], questions: [...questions] };
  let list: string[] | undefined;
  let [isFenced, startsItem] = [false, true];

  for (const line of answer.split(/\r?\n/)) {
    if (FENCE.test(line)) isFenced = !isFenced;
    const isProse = !isFenced && !FENCE.test(line);
    const heading = isProse ? LIST_HEADING.exec(line)?.[1]?.toLowerCase() : undefined;
    const isPlanHeading = isProse && PLAN_HEADING.test(line);
    if (!isProse || isPlanHeading || OTHER_HEADING.test(line)) list = undefined;

    if (heading) list = heading === "questions" ? lists.questions : lists.assumptions;
    else if (!list) text.push(...(isPlanHeading ? [] : [line]));
    else if (line.trim()) addLine(list, line, startsItem);
    startsItem = heading !== undefined || line.trim() === "";
  }

  const said = (items: string[]): string[] => [...new Set(items)].filter((item) => !NOTHING.test(item));
  return {
    text: text.join("\n").trim(),
    assumptions: said(lists.assumptions),
    questions: said(lists.questions),
  };
}

function addLine(list: string[], line: string, startsItem: boolean): void {
  const words = line.replace(ITEM, "").trim();
  list.push(startsItem || ITEM.test(line) ? words : `${list.pop()} ${words}`);
}
