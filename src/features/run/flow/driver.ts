import { cut, plural } from "../../../base/wording.ts";
import { folderRule, GIT_RULE, protectionRule } from "../../../engine/agent-jobs/wording.ts";
import type { Prompt } from "../../../engine/records/agent-job.ts";
import type { DoneJob, JobResult } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { type Brief, briefSections, bullets, personSection } from "../../tasks/flow/brief.ts";
import { portfolioIdOf, writersIn } from "../../tasks/flow/run-options.ts";
import { briefAfter, briefedOn } from "../../tasks/flow/steering.ts";
import { type Objection, type TaskFlowState, turnKey } from "./state.ts";

const SUMMARY_LENGTH = 2000;
const SUBJECT_LENGTH = 72;
const MOST_CATCH_UPS = 8;

interface Round {
  objection?: Objection;
  /** The branch as the round finds it. */
  from?: Delivery;
  /** Names a turn that costs no round, as the driver is not at fault for it. */
  free?: "catch up" | "reword" | "ignored files" | "new instructions";
}

/** One round of the driver. Turns that only wait for a person cost no further round. */
export function runDriver(state: TaskFlowState, round: Round): Delivery {
  const { objection, from, free } = round;
  state.script.record({ kind: "return" });
  const { feedback, place } = state.options;
  const news = objection ? [objectionSection(objection)] : feedback ? [personSection(feedback)] : [];

  if (free === "catch up") news.push(personSection(countCatchUp(state, objection)));
  if (!free) {
    if (state.roundsLeft === 0) news.push(personSection(askForMoreRounds(state, objection)));
    state.roundsLeft--;
  }
  // Until a commit holds a round's work, the next commit is still that round's.
  if (from?.refusal === undefined) state.roundMessage = subjectOf(state, round);

  let before = from?.commit ?? place.start;
  for (let said = news, point = objection?.steeredAt; ; point = undefined) {
    const job = takeTurn(state, said, round, point);
    const { delivery } = job.result;

    const advanced = delivery.commit !== before || delivery.refusal !== undefined;
    const stopped = waitForPerson(
      state,
      job,
      advanced || free === "ignored files" || free === "new instructions",
    );
    if (stopped === undefined) return delivery;
    said = [...news, personSection(stopped || "What stopped you has been seen to. Go on.")];
    before = delivery.commit;
  }
}

/** Nothing for a branch's first work, which the task's title describes. */
function subjectOf({ options }: TaskFlowState, { objection, from }: Round): string | undefined {
  const { place, feedback } = options;
  if (objection?.merge) return objection.subject ?? `Catch up with ${place.target}`;
  if (!(from ? from.files.length > 0 : place.has_work)) return undefined;

  const asked = objection ? (objection.subject ?? "Fix the failing checks") : feedback;
  return asked && cut(asked.trim().split(/\r?\n/, 1)[0] ?? "", SUBJECT_LENGTH);
}

/** Gives a person's instructions, if it took one to go on. */
function countCatchUp(state: TaskFlowState, objection: Objection | undefined): string {
  if (++state.catchUps <= MOST_CATCH_UPS) return "";

  state.catchUps = 1;
  const reason = `Other work got in its way again, after the driver had caught up ${MOST_CATCH_UPS} times.`;
  return state.halt("paused", `${reason} ${objection?.reason}`, `${state.resumeCommand} continue`);
}

function askForMoreRounds(state: TaskFlowState, objection: Objection | undefined): string {
  const { rounds } = state.options;
  const spent = `Not done after ${plural(state.turns - state.freeTurns, "round")}.`;
  const byHand = `or fix it by hand in ${state.options.place.worktree}, then: deskmoot run --task ${state.project}/${state.task}`;
  const denied = deniedTo(state);
  const reason = [spent, objection?.reason, objection?.notice, denied && `${denied} ${remedyFor(state)}.`]
    .filter(Boolean)
    .join(" ");

  const instructions = state.halt(
    "failed",
    reason,
    `${state.resumeCommand} retry "<instructions>"\n${byHand}`,
  );
  state.roundsLeft = rounds;
  return instructions;
}

function takeTurn(
  state: TaskFlowState,
  said: string[],
  { objection, from, free }: Round,
  point: string | undefined,
): DoneJob<"implement"> {
  const { place, claim, allow, autonomy, timeout } = state.options;
  const { session, driver } = state;
  const turn = ++state.turns;
  if (free) state.freeTurns++;

  const brief = briefAfter(state.options.brief, state.unheard);
  const news = [...said, ...state.unheard.map(({ text }) => personSection(text))];

  const job = state.script.job({
    key: turnKey(turn, point),
    name: free ?? `implement ${turn - state.freeTurns}`,
    action: "implement",
    seat: claim.assignee,
    agent: driver,
    fallbacks: successorsOf(driver ?? "", state.options),
    autonomy,
    allow,
    timeout,
    notices: objection?.notice ? [objection.notice] : undefined,
    place: {
      ...place,
      merge: objection?.merge,
      secrets_named: objection?.secrets,
      round_message: state.roundMessage,
      has_work: from ? from.files.length > 0 : place.has_work,
    },
    attachments: brief.attachments,
    ...briefedOn(state.words),
    prompt: driverPrompt(state, brief, news),
    followup: session && news.length > 0 ? { session, prompt: followupPrompt(news) } : undefined,
  });

  for (const writer of writersIn(job.attempts)) state.writers.add(writer);
  if (job.reopened?.instructions) state.guidance.push(job.reopened.instructions);
  if (state.dispute && !free) state.dispute.reply = gist(job.result);
  state.noteHeard(job);
  state.writing.push(job);
  state.driver = job.agent;
  state.denials = job.result.denials;
  state.session = job.attempts.at(-1)?.session;
  state.checkpoint(
    "active",
    `${job.agent}, turn ${turn}: ${gist(job.result)}`,
    "Pass the checks and the review.",
  );
  return job;
}

/** Those after it in the portfolio, then those before. Below Jev's choice none will do, so they come last. */
export function successorsOf(agent: string, options: TaskFlowState["options"]): string[] {
  const { portfolio, choice } = options;
  const position = portfolio.indexOf(portfolioIdOf(options, agent));
  const stronger = portfolio.slice(0, Math.max(position, 0));
  const weaker = portfolio.slice(position + 1);
  return choice?.by === "jev" ? [...stronger.toReversed(), ...weaker] : [...weaker, ...stronger];
}

/** Gives what the person said, if the turn could not go on without one. */
function waitForPerson(
  state: TaskFlowState,
  { agent = "The driver", result }: DoneJob<"implement">,
  advanced: boolean,
): string | undefined {
  const denied = deniedTo(state);
  const remedy = remedyFor(state);

  if (result.decision === "blocked" || (result.questions && result.decision !== "implemented")) {
    const question = [
      result.summary ?? (result.questions ? "" : gist(result)),
      ...(result.questions ?? []),
      denied,
    ];
    return state.consult(agent, question.filter(Boolean).join("\n"), denied && `${remedy}, or just answer: `);
  }
  if (denied && !advanced) {
    return state.halt("paused", `${denied} It changed nothing.`, `${remedy}.\nThen: ${state.resumeCommand}`);
  }
  if (result.decision === "failed") {
    return state.halt(
      "failed",
      `${agent} gave up: ${gist(result)}`,
      `${state.resumeCommand} retry "<instructions>"`,
    );
  }
  return undefined;
}

function deniedTo({ driver = "The driver", denials }: TaskFlowState): string | undefined {
  return denials && `${driver} was not allowed to use: ${denials.join(", ")}.`;
}

function remedyFor({ project }: TaskFlowState): string {
  return `List what it needs under allow in work/${project}/project.yaml of the Desk`;
}

function gist({ summary, answer }: JobResult): string {
  return (summary ?? answer ?? "").trim().slice(-SUMMARY_LENGTH) || "(no answer)";
}

export const DRIVER_ENDING = `End with a few lines on what you changed. Let the first be a commit subject for what you did in this turn, in the style of the repository's log, with nothing else on that line. Then say what you guessed, left undone or need a person to do: the reviewer and the person in charge read these lines. If you cannot go on without a person's decision, or something that only they can give, end instead with a JSON object whose "decision" is "blocked" and whose "summary" is your question.`;

function driverPrompt(state: TaskFlowState, brief: Brief, news: string[]): Prompt {
  const { place, protect } = state.options;
  const isNews = (text: string): boolean => news.some((section) => section.includes(text));

  return [
    "You are implementing a task in a repository, with nobody watching.",
    ...briefSections(
      brief,
      state.guidance.filter((text) => !isNews(text)),
    ),
    driverRules(place, protect, state.script.run.site?.folder),
    ...(place.has_work || state.turns > 1 ? ["The branch already holds earlier work on this task."] : []),
    ...news.filter(Boolean),
    DRIVER_ENDING,
  ];
}

export function driverRules(
  place: { branch?: string; checks: string[] },
  protect: string[],
  folder?: string,
): string {
  const rules = [
    `Work only in your current folder, a Git worktree on ${place.branch ? `branch ${place.branch}` : "a branch of its own"}. Leave other checkouts alone.`,
    ...folderRule(folder),
    GIT_RULE,
    `Deskmoot then runs ${place.checks.map((check) => `\`${check}\``).join(" and ")} on a clean checkout of that commit, where no ignored file of yours exists, and another agent reviews the diff. Run the checks yourself first.`,
    "Do not weaken or delete tests, or change the checks, to get them to pass. Deskmoot also runs the tests as they were before on your code. Update a test only where the task changes what it asserts, and add one that fails without your change.",
    'If a test cannot rightly be met, because it is wrong or contradicts the task, do not bend it or special-case the code. Leave it failing, decide "blocked" and say which test and why. That is a good outcome.',
    ...protectionRule(protect),
  ];
  return `## How this works\n\n${bullets(rules)}`;
}

function followupPrompt(news: string[]): Prompt {
  return [
    ...news.filter(Boolean),
    "Otherwise the goal and the rules are as before. Deskmoot commits for you.",
    DRIVER_ENDING,
  ];
}

function objectionSection({ reason, notice, details }: Objection): string {
  return ["## Why the work came back", reason, notice, details].filter(Boolean).join("\n\n");
}
