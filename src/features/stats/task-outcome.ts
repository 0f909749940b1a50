import { landingsOf, type TaskRow } from "../../desk/tasks/task.ts";
import { isJudging, isWriting } from "../../engine/records/agent-job.ts";
import type { JobRow } from "../../engine/records/job.ts";
import { exitOf, isJobOf, jobsOf } from "../../engine/records/job-schema.ts";
import type { RunRow } from "../../engine/records/run.ts";
import { didWork } from "../../engine/records/usage.ts";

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
  jobs: JobRow[];
  runs: RunRow[];
}

/** Nothing for a task that no agent drove and that never landed. */
export function outcomeOf({ task = {}, jobs, runs }: TaskHistory): TaskOutcome | undefined {
  const landings = landingsOf(task);
  const reverts = task.reverts ?? [];
  const turns = jobs.filter((job) => isWriting(job.action));
  const attempts = turns.flatMap((job) => job.attempts.filter(didWork));
  const times = [
    ...attempts.map(({ started_at, ended_at }) => ended_at ?? started_at),
    ...[...landings, ...reverts].map(({ at }) => at),
  ];
  if (times.length === 0) return undefined;

  const total = emptyShare();
  const byAgent = new Map(attempts.flatMap(({ agent }) => (agent ? [[agent, emptyShare()] as const] : [])));
  const sharesOf = (job: JobRow | undefined): Share[] => {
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
    const earlier = jobs.filter(({ created_at }) => Date.parse(created_at) <= Date.parse(landing.at));
    for (const share of sharesOf(roundsIn(keptJobs(earlier)).at(-1))) {
      share.landed = true;
      share.reverted ||= landing !== task.landed;
    }
  }

  const entries = turns.filter((job) => job.candidate !== undefined && driverOf(job));
  const chosen = adoptionsIn(jobs).at(-1)?.chosen;
  const nonePassed = runs.some(({ id, end }) => id === entries[0]?.root && end?.outcome === "failed");
  for (const entry of chosen !== undefined || nonePassed ? entries : []) {
    for (const share of sharesOf(entry)) share.won ||= entry.candidate === chosen;
  }

  return { at: Math.max(...times.map((time) => Date.parse(time) || 0)), total, byAgent };
}

function emptyShare(): Share {
  return { rounds: 0, landed: false, reverted: false };
}

/** Where one agent took over from another within a turn, the turn is that of the last. */
function driverOf({ attempts }: JobRow): string | undefined {
  return attempts.findLast(didWork)?.agent;
}

function adoptionsIn(jobs: JobRow[]): Extract<JobRow, { action: "adopt" }>[] {
  return jobsOf("adopt", jobs).filter(({ state }) => state === "done");
}

/** The jobs behind the task's branch: the chosen candidate's, and those since it was chosen. */
function keptJobs(jobs: JobRow[]): JobRow[] {
  const adoptions = adoptionsIn(jobs);
  const chosen = adoptions.at(-1)?.chosen;
  const taken = adoptions[adoptions.findLastIndex((each) => each.chosen !== chosen) + 1];
  const from = taken ? jobs.indexOf(taken) : 0;
  return jobs.filter(({ candidate }, index) =>
    candidate === undefined ? index >= from : candidate === chosen,
  );
}

/** The driver's turns that each began a round. */
function roundsIn(jobs: JobRow[]): JobRow[] {
  const rounds: JobRow[] = [];
  let asked = false;
  let returned = false;

  for (const job of jobs) {
    if (isJudging(job.action)) {
      asked ||= decisionOf(job) === "blocked";
      returned ||= decisionOf(job) === "changes_requested";
    }
    if (!isWriting(job.action) || !driverOf(job)) continue;

    const followsAnswer = asked && !returned;
    const goesOn = job.root === rounds.at(-1)?.root && (followsAnswer || isPartOfTree(job));
    if (!goesOn && !isFree(job)) rounds.push(job);
    asked = asksPerson(job);
    returned = false;
  }
  return rounds;
}

function decisionOf(job: JobRow): string | undefined {
  return job.result && "decision" in job.result ? job.result.decision : undefined;
}

/** The legs of a delegation tree make one piece of work together. */
function isPartOfTree(job: JobRow): boolean {
  return isJobOf("implement", job) && (job.delegation ?? job.continuation) !== undefined;
}

/** A task's flow numbers the turns that cost a round, and names the others for their cause. */
function isFree({ id, name }: JobRow): boolean {
  return /[.-]implement-\d+$/.test(id) && !/implement[ -]\d+$/.test(name);
}

function asksPerson(job: JobRow): boolean {
  const { decision, questions } = (isJobOf("implement", job) && job.result) || {};
  return decision === "blocked" || (questions !== undefined && decision !== "implemented");
}

/** Whether the work passed before a second round began. Undefined while nothing has judged it. */
function passedAtOnce(
  first: JobRow,
  second: JobRow | undefined,
  jobs: JobRow[],
  runs: RunRow[],
  landings: { at: string }[],
): boolean | undefined {
  const round = jobs.slice(jobs.indexOf(first), second && jobs.indexOf(second));
  const [from, until] = [Date.parse(first.created_at), second ? Date.parse(second.created_at) : Infinity];
  const isWithin = (time = ""): boolean => Date.parse(time) >= from && Date.parse(time) <= until;
  const ends = runs.flatMap(({ end, ended_at }) => (end && isWithin(ended_at) ? end : []));

  const sinceLastTurn = round.slice(round.findLastIndex((job) => isWriting(job.action)));
  const verdicts = sinceLastTurn.filter((job) => isJudging(job.action)).map(decisionOf);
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

function showsFault(job: JobRow): boolean {
  if (!isWriting(job.action)) return /(^|: )check$/.test(job.name) && Boolean(exitOf(job)?.exit_status);

  const last = job.attempts.at(-1);
  if (job.state !== "failed" || !last?.failure || BLAMELESS.includes(job.failure?.kind ?? "")) return false;
  return didWork({ ...last, usage: undefined });
}
