import { unlessRefused } from "../../base/refusal.ts";
import { shellWord } from "../../base/shell-word.ts";
import { acceptCommand } from "../../desk/gate/gate.ts";
import { readProject } from "../../desk/projects/project.ts";
import { waitingFor } from "../../desk/tasks/dependencies.ts";
import { findTask, isFinished, readDependencies, type Task, taskName } from "../../desk/tasks/task.ts";
import { readJobs } from "../../engine/records/job.ts";
import { agentResultOf, isJobOf, type Job } from "../../engine/records/job-schema.ts";
import { type End, type Run, readRun, type Verb } from "../../engine/records/run.ts";
import { runState } from "../../engine/runs/control.ts";
import { isAtWork, lastRunOf } from "../../engine/runs/state.ts";
import type { Seen } from "../../engine/seen.ts";
import type { Store } from "../../store/store.ts";
import { isPausedTree } from "../delegation/tree-pause.ts";
import { readLandability } from "../landing/landability.ts";
import { refusalIfReplaced } from "../resume/find-run.ts";
import { isFailedAgent } from "../resume/resume-run.ts";
import { revertsUnderWay } from "../revert/runs.ts";
import { describePlan } from "../tasks/flow/brief.ts";
import { takesSteering } from "../tasks/steering.ts";
import { type Debt, resultCommand } from "./mail.ts";
import { taskWords } from "./task-summary.ts";

export type DecisionKind =
  | "answer"
  | "approve-plan"
  | "revise-plan"
  | "approve-stage"
  | "retry"
  | "resume"
  | "continue"
  | "cancel"
  | "steer"
  | "start"
  | "send-back"
  | "land"
  | "accept"
  | "discard"
  | "revert"
  | "return"
  | "unblock"
  | "reply";

/** One thing that a person can do next, as a call of the command table. */
export interface Decision {
  kind: DecisionKind;
  command: string;
  input: Record<string, string>;
  /** The field that takes the person's own words. */
  words?: { field: string; required: boolean };
  /** What it was offered for. It must not be carried out once that has changed. */
  saw: Seen;
  /** The branch that it moves. */
  target?: string;
  /** The same call, to be typed. */
  line: string;
}

/** What one agent wants to know. */
export interface Asking {
  job: string;
  agent: string;
  summary?: string;
  /** `answer` is what to tell the run for that choice. */
  questions: { prompt: string; choices: { choice: string; answer: string }[] }[];
}

/** What a person can do next, the likeliest first, and what they need to read for it. */
export interface Decisions {
  decisions: Decision[];
  asks?: Asking[];
  /** The plan that waits for approval, in Markdown. */
  plan?: string;
  /** What the run says must be done by hand. */
  advice?: string;
}

const NONE: Decisions = { decisions: [] };

/** For a task, or for a run. The run that holds a task has that task's, and one that was replaced has none. */
export async function readDecisions(
  desk: Store,
  subject: { task: Task } | { run: Run },
  env: NodeJS.ProcessEnv,
): Promise<Decisions> {
  if ("task" in subject) return forTask(desk, subject.task, env);

  const { run } = subject;
  const task = run.project && run.task ? findTask(desk, run.project, run.task) : undefined;
  return task && currentRunOf(desk, task)?.id === run.id ? forTask(desk, task, env) : forRun(desk, run, task);
}

export function replyTo(debt: Debt): Decision {
  const { thread, message, owed_by: from } = debt;
  return {
    kind: "reply",
    command: "result",
    input: { thread, message, from },
    words: { field: "body", required: true },
    saw: {},
    line: resultCommand(debt),
  };
}

function currentRunOf(desk: Store, task: Task): Run | undefined {
  const revert = revertsUnderWay(desk, task).at(-1);
  return revert ? readRun(desk, revert.id) : lastRunOf(desk, task);
}

async function forTask(desk: Store, task: Task, env: NodeJS.ProcessEnv): Promise<Decisions> {
  const run = currentRunOf(desk, task);
  const ofRun = run ? forRun(desk, run, task) : NONE;
  const offers = taskOffers(task);
  const isHeld = run !== undefined && (!run.end || run.end.needs_answer === true);

  if (isFinished(task)) {
    if (ofRun.decisions.length > 0 && (!run?.end || run.flow === "revert")) return ofRun;
    return mayRevert(desk, task) ? { decisions: [offers.revert] } : NONE;
  }
  if (task.discarded) return run && !run.end ? ofRun : { decisions: [offers.start] };
  if (run && isAtWork(runState(desk, run))) return ofRun;
  if (isHeld) return { ...ofRun, decisions: [...ofRun.decisions, offers.discard] };

  const waits = waitingFor(task, new Map(readDependencies(desk, task).map((each) => [each.id, each])));
  if (ofRun.decisions.length === 0 && (task.blocker || (task.status === "todo" && waits.length > 0))) {
    const clear = task.status === "review" ? offers.return : offers.unblock;
    return { decisions: [...(waits.length > 0 ? [] : [clear]), offers.discard] };
  }
  if (task.status === "todo") {
    const start = task.assignee === undefined && ofRun.decisions.length === 0 ? [offers.start] : [];
    return { ...ofRun, decisions: [...ofRun.decisions, ...start, offers.discard] };
  }

  const hasEvidence = task.status === "review" || Boolean(task.checks?.length);
  const gate = hasEvidence ? await readLandability(desk, task, env) : undefined;
  const landing = gate ? [{ ...offers[gate.by], target: gate.target, saw: { commit: gate.commit } }] : [];
  // A seat that was handed the task is told by mail, not by a run.
  const sendBack = run ? [offers.sendBack] : [];
  return { ...ofRun, decisions: [...ofRun.decisions, ...landing, ...sendBack, offers.discard] };
}

/** A target that changes through pull requests is reverted on GitHub. */
function mayRevert(desk: Store, { project, landed, pull_request, run }: Task): boolean {
  const land = run?.land ?? unlessRefused(() => readProject(desk, project))?.land;
  return landed !== undefined && pull_request?.state !== "merged" && land !== "pr";
}

function taskOffers(task: Task) {
  const name = taskWords(task);
  const by = task.coordinator;
  const offer = (kind: DecisionKind, command: string, line: string, more?: Partial<Decision>): Decision => ({
    kind,
    command,
    input: { task: taskName(task) },
    saw: { run: task.run?.root ?? null },
    line,
    ...more,
  });
  const asCoordinator = (kind: "return" | "unblock"): Decision =>
    offer(kind, `task ${kind}`, `deskmoot task ${kind} ${name} --by ${shellWord(by)}`, {
      input: { task: taskName(task), by },
      saw: { question: task.blocker },
    });
  const feedback = { field: "goal", required: false };

  return {
    start: offer("start", "run", `deskmoot run --task ${name}`),
    sendBack: offer("send-back", "run", `deskmoot run --task ${name}`, { words: feedback }),
    steer: offer("steer", "run", `deskmoot run --task ${name} "<feedback>"`, {
      words: { ...feedback, required: true },
    }),
    land: offer("land", "task land", `deskmoot task land ${name}`),
    accept: offer("accept", "task land", acceptCommand(task), { words: { field: "accept", required: true } }),
    discard: offer("discard", "task discard", `deskmoot task discard ${name}`),
    revert: offer("revert", "task revert", `deskmoot task revert ${name}`, {
      words: { field: "reason", required: false },
      saw: { commit: task.landed?.commit },
      target: task.landed?.target,
    }),
    return: asCoordinator("return"),
    unblock: asCoordinator("unblock"),
  };
}

function forRun(desk: Store, run: Run, task: Task | undefined): Decisions {
  const state = runState(desk, run);
  if (run.outside || state === "elsewhere") return NONE;

  if (!run.end) {
    if (state === "interrupted") return { decisions: [resuming(run, "resume"), cancelling(run)] };
    const steer = task && takesSteering(run) ? [taskOffers(task).steer] : [];
    return { decisions: [...steer, cancelling(run)] };
  }

  if ((state !== "paused" && state !== "failed") || refusalIfReplaced(desk, run)) return NONE;
  const jobs = readJobs(desk, run.id).filter(({ superseded }) => !superseded);
  // A question outlasts a cancel, and its answer takes the run up again.
  if (state === "failed")
    return run.end.needs_answer ? atQuestion(run, run.end, jobs, task) : afterFailure(run, run.end, jobs);

  const paused = atPause(run, run.end, jobs, task);
  return paused ? { ...paused, decisions: [...paused.decisions, cancelling(run)] } : NONE;
}

function afterFailure(run: Run, end: End, jobs: Job[]): Decisions {
  // With no job to try again and no point to go on from, a replay would only end the same way.
  const isFinal = end.hint !== undefined && end.question === undefined && !jobs.some(hasFailed);
  if (isFinal && run.task) return { ...NONE, advice: end.hint };

  const takesWords = end.question !== undefined || jobs.some(isFailedAgent);
  return withAdvice(run, end, [resuming(run, "retry", "retry", takesWords ? "optional" : undefined)]);
}

function atQuestion(run: Run, end: End, jobs: Job[], task: Task | undefined): Decisions {
  if (task?.plan?.approved === false && jobs.at(-1)?.action === "ask") {
    const approve = resuming(run, "approve-plan", "continue");
    const revise = resuming(run, "revise-plan", "answer", "required");
    return { decisions: [approve, revise], plan: describePlan(task.plan) };
  }

  const answer = resuming(run, "answer", "answer", "required");
  const asks = askingsOf(run, jobs);
  return isPausedTree(run) ? { decisions: [answer], asks } : { ...withAdvice(run, end, [answer]), asks };
}

/** Nothing if the run waits only for the word that lands its task. */
function atPause(run: Run, end: End, jobs: Job[], task: Task | undefined): Decisions | undefined {
  if (end.expired) return { decisions: [resuming(run, "resume")] };
  if (end.needs_answer) return atQuestion(run, end, jobs, task);

  const goOn = resuming(run, "continue", "continue");
  if (isPausedTree(run)) return { decisions: [resuming(run, "retry", "retry", "optional"), goOn] };
  if (jobs.some(({ state }) => state === "paused")) {
    const retry = jobs.some(hasFailed) ? [resuming(run, "retry", "retry")] : [];
    return { decisions: [resuming(run, "approve-stage", "continue", "optional"), ...retry] };
  }
  if (task && end.hint === acceptCommand(task)) return undefined;

  const last = jobs.at(-1);
  const isTrial = last !== undefined && isJobOf("check", last) && last.trial !== undefined;
  return withAdvice(run, end, [resuming(run, "resume"), ...(isTrial ? [goOn] : [])]);
}

function hasFailed({ state }: Job): boolean {
  return state === "failed" || state === "cancelled";
}

function withAdvice({ id }: Run, { hint }: End, decisions: Decision[]): Decisions {
  const isSaid = hint === `deskmoot resume ${id}` || decisions.some(({ line }) => line === hint);
  return { decisions, advice: isSaid ? undefined : hint };
}

function resuming(run: Run, kind: DecisionKind, verb?: Verb, words?: "required" | "optional"): Decision {
  const required = words === "required";
  return {
    kind,
    command: "resume",
    input: { run: run.id, verb: verb ?? "retry" },
    words: words && { field: "instructions", required },
    saw: { question: run.ended_at ?? null },
    line: ["deskmoot resume", run.id, verb, required && '"<your answer>"'].filter(Boolean).join(" "),
  };
}

function cancelling({ id }: Run): Decision {
  return { kind: "cancel", command: "job cancel", input: { id }, saw: {}, line: `deskmoot job cancel ${id}` };
}

/** A tree names the job that asks. Otherwise it is the last of the run, or of each of its candidates. */
function askingsOf(run: Run, jobs: Job[]): Asking[] {
  const isTree = isPausedTree(run);
  const askers = isTree
    ? jobs.filter(({ id }) => run.end?.question === `questions:${id}`)
    : [...new Map(jobs.map((job) => [job.candidate, job])).values()];

  return askers.flatMap((job): Asking[] => {
    const { summary, human_questions = [], needs = [], questions = [] } = agentResultOf(job) ?? {};
    const typed = human_questions.map(({ id, prompt, choices = [] }) => {
      const label = isTree || human_questions.length > 1 ? `${id}: ` : "";
      return { prompt, choices: choices.map((choice) => ({ choice, answer: label + choice })) };
    });
    const plain = (typed.length > 0 ? needs : questions).map((prompt) => ({ prompt, choices: [] }));
    const all = [...typed, ...plain];
    return all.length > 0 ? [{ job: job.id, agent: job.agent ?? "", summary, questions: all }] : [];
  });
}
