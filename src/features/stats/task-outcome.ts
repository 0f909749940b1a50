import { landingsOf, type TaskRow } from "../../desk/tasks/task.ts";
import { isJudging, isWriting } from "../../engine/records/agent-job.ts";
import { runIdOf } from "../../engine/records/job.ts";
import type { RunRow } from "../../engine/records/run.ts";
import { didWork } from "../../engine/records/usage.ts";
import { isFreeTurn } from "../tasks/flow/run-options.ts";
import type { JobFacts } from "./job-facts.ts";

/** Failures of a turn that say nothing of the agent's work. */
const BLAMELESS = ["interrupted", "died", "max-cost"];

/** What one task adds to the figures of one agent, or to the total. */
export interface Share {
  rounds: number;
  /** Absent until the first round has been judged, and for any agent but the one that made it. */
  firstPass?: boolean;
  landed: boolean;
  reverted: boolean;
  /** Absent unless there were candidates, and their contest is over. */
  won?: boolean;
}

export interface TaskOutcome {
  /** When it was last driven, landed or reverted. */
  at: number;
  total: Share;
  byAgent: Map<string, Share>;
}

/** All that is on record of one task, with its jobs and runs oldest first. */
export interface TaskHistory {
  task?: Pick<TaskRow, "landed" | "reverts">;
  jobs: JobFacts[];
  runs: RunRow[];
}

/** Nothing for a task that no agent drove and that never landed. */
export function outcomeOf({ task = {}, jobs, runs }: TaskHistory): TaskOutcome | undefined {
  const landings = landingsOf(task);
  const reverts = task.reverts ?? [];
  const turns = jobs.filter((job) => isWriting(job.action));
  const attempts = turns.flatMap((job) => job.attempts.filter(didWork));
  const times = [
    ...attempts.map(({ ended }) => ended),
    ...[...landings, ...reverts].map(({ at }) => Date.parse(at) || 0),
  ];
  if (times.length === 0) return undefined;

  const total = emptyShare();
  const byAgent = new Map(attempts.flatMap(({ agent }) => (agent ? [[agent, emptyShare()] as const] : [])));
  const sharesOf = (job: JobFacts | undefined): Share[] => {
    const own = byAgent.get((job && driverOf(job)) ?? "");
    return own ? [total, own] : [total];
  };

  const kept = keptJobs(jobs);
  const rounds = roundsIn(kept);
  for (const share of rounds.flatMap(sharesOf)) share.rounds++;

  const [first, second] = rounds;
  const firstPass = first && passedAtOnce(first, second, kept, runs, landings);
  for (const share of sharesOf(first)) share.firstPass = firstPass;

  for (const landing of landings) {
    const earlier = jobs.filter(({ created }) => created <= Date.parse(landing.at));
    const landedRounds = earlier.length === jobs.length ? rounds : roundsIn(keptJobs(earlier));
    for (const share of sharesOf(landedRounds.at(-1))) {
      share.landed = true;
      share.reverted ||= landing !== task.landed;
    }
  }

  const entries = turns.filter((job) => job.candidate !== undefined && driverOf(job));
  const chosen = adoptionsIn(jobs).at(-1)?.chosen;
  const nonePassed = runs.some(
    ({ id, end }) => entries[0]?.id.startsWith(`${id}.`) && end?.outcome === "failed",
  );
  for (const entry of chosen !== undefined || nonePassed ? entries : []) {
    for (const share of sharesOf(entry)) share.won ||= entry.candidate === chosen;
  }

  return { at: Math.max(...times), total, byAgent };
}

function emptyShare(): Share {
  return { rounds: 0, landed: false, reverted: false };
}

/** Where one agent took over from another within a turn, the turn is that of the last. */
function driverOf({ attempts }: JobFacts): string | undefined {
  return attempts.findLast(didWork)?.agent;
}

function adoptionsIn(jobs: JobFacts[]): JobFacts[] {
  return jobs.filter(({ chosen }) => chosen !== undefined);
}

/** The jobs behind the task's branch: the chosen candidate's, and those since it was chosen. */
function keptJobs(jobs: JobFacts[]): JobFacts[] {
  const adoptions = adoptionsIn(jobs);
  const chosen = adoptions.at(-1)?.chosen;
  const taken = adoptions[adoptions.findLastIndex((each) => each.chosen !== chosen) + 1];
  const from = taken ? jobs.indexOf(taken) : 0;
  return jobs.filter(({ candidate }, index) =>
    candidate === undefined ? index >= from : candidate === chosen,
  );
}

/** The driver's turns that each began a round. */
function roundsIn(jobs: JobFacts[]): JobFacts[] {
  const rounds: JobFacts[] = [];
  let asked = false;
  let returned = false;

  for (const job of jobs) {
    if (isJudging(job.action)) {
      asked ||= job.decision === "blocked";
      returned ||= job.decision === "changes_requested";
    }
    if (!isWriting(job.action) || !driverOf(job)) continue;

    const followsAnswer = asked && !returned;
    // The legs of a delegation tree make one piece of work together.
    const goesOn = (followsAnswer || job.inTree) && runIdOf(job.id) === runIdOf(rounds.at(-1)?.id ?? "");
    if (!goesOn && !isFreeTurn(job)) rounds.push(job);
    asked = asksPerson(job);
    returned = false;
  }
  return rounds;
}

function asksPerson({ decision, hasQuestions }: JobFacts): boolean {
  return decision === "blocked" || (hasQuestions === true && decision !== "implemented");
}

/** Whether the work passed before a second round began. Undefined while nothing has judged it. */
function passedAtOnce(
  first: JobFacts,
  second: JobFacts | undefined,
  jobs: JobFacts[],
  runs: RunRow[],
  landings: { at: string }[],
): boolean | undefined {
  const round = jobs.slice(jobs.indexOf(first), second && jobs.indexOf(second));
  const [from, until] = [first.created, second?.created ?? Infinity];
  const isWithin = (time = ""): boolean => Date.parse(time) >= from && Date.parse(time) <= until;
  const ends = runs.flatMap(({ end, ended_at }) => (end && isWithin(ended_at) ? end : []));

  const sinceLastTurn = round.slice(round.findLastIndex((job) => isWriting(job.action)));
  const verdicts = sinceLastTurn.filter((job) => isJudging(job.action)).map(({ decision }) => decision);
  const passed =
    (verdicts.length > 0 && verdicts.every((verdict) => verdict === "approved")) ||
    ends.some(({ outcome }) => outcome === "ready" || outcome === "merged") ||
    landings.some(({ at }) => isWithin(at));
  if (passed) return true;

  // A run that fails with a question has used up its rounds, or its driver has given up.
  const failed =
    second !== undefined ||
    verdicts.includes("changes_requested") ||
    sinceLastTurn.some(showsFault) ||
    ends.some(({ outcome, question }) => outcome === "failed" && question !== undefined);
  return failed ? false : undefined;
}

function showsFault(job: JobFacts): boolean {
  if (!isWriting(job.action)) return /(^|: )check$/.test(job.name) && Boolean(job.exitStatus);

  const last = job.attempts.at(-1);
  if (job.state !== "failed" || !last?.failure || BLAMELESS.includes(job.failure ?? "")) return false;
  return didWork({ ...last, usage: undefined });
}
