import { posix } from "node:path";
import { describeFindings } from "../../../../agents/result.ts";
import { isMapping } from "../../../../base/collections.ts";
import { cut } from "../../../../base/wording.ts";
import type { Task } from "../../../../desk/tasks/task.ts";
import { describeExit, lastLines } from "../../../../engine/programs/shell.ts";
import { isJudging, isWriting } from "../../../../engine/records/agent-job.ts";
import { type JobRow, listJobs } from "../../../../engine/records/job.ts";
import {
  agentResultOf,
  commandOf,
  isJobOf,
  type JobState,
  jobsOf,
} from "../../../../engine/records/job-schema.ts";
import { listRuns } from "../../../../engine/records/run.ts";
import { totalUsage, type UsageTotal } from "../../../../engine/records/usage.ts";
import { type RunState, runState } from "../../../../engine/runs/control.ts";
import type { Fault } from "../../../../features/status/attention.ts";
import { chosenIn, MOST_CANDIDATES, withoutLosers } from "../../../../features/tasks/flow/candidates.ts";
import type { Store } from "../../../../store/store.ts";

const MOST_FINDINGS = 200;
const LONGEST_TEXT = 4000;

/** One job of a round. */
export interface RoundStep {
  job: string;
  name: string;
  action: JobRow["action"];
  /** It is a turn of the driver. */
  isTurn: boolean;
  /** What a finished check or review came to, or else the state of the job. */
  outcome: JobState | "passed" | "approved" | "changes_requested" | "escalated";
  agent: string | null;
  command: string | null;
  summary: string | null;
  /** The end of a red check's output. */
  output: string | null;
  findings: ShownFinding[];
  findingsLeftOut: number;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
}

/** A turn of the driver, and all that was done with its commit. */
export interface Round {
  /** Counts through all of the task's runs. */
  number: number;
  commit: string | null;
  base: string | null;
  tree: string | null;
  steps: RoundStep[];
}

export interface RunOfTask {
  id: string;
  state: RunState;
  reason: string | null;
  created_at: string;
  usage: UsageTotal;
  rounds: Round[];
}

export interface History {
  /** Oldest first. */
  runs: RunOfTask[];
  usage: UsageTotal;
  faults: Fault[];
}

export function readHistory(desk: Store, task: Pick<Task, "project" | "id">): History {
  const listings = listRuns(desk)
    .rows.filter((run) => run.project === task.project && run.task === task.id)
    .map((run) => ({ run, ...listJobs(desk, run.id) }));

  let counted = 0;
  const runs = listings.map(({ run, rows }) => ({
    id: run.id,
    state: runState(desk, run),
    reason: run.end?.reason ?? null,
    created_at: run.created_at,
    usage: totalUsage(rows),
    rounds: splitAtTurns(inOrderOfRounds(rows)).map((jobs) => roundOf(jobs, ++counted)),
  }));
  return {
    runs,
    usage: totalUsage(listings.flatMap(({ rows }) => rows)),
    faults: listings.flatMap(({ faults }) => faults),
  };
}

/** Candidates work side by side, so each one's steps are brought together. Once one is chosen, only its are left. */
function inOrderOfRounds(jobs: JobRow[]): JobRow[] {
  if (chosenIn(jobs) !== undefined) return withoutLosers(jobs);
  const placeOf = ({ candidate, phase }: JobRow): number =>
    phase === undefined ? 0 : (candidate ?? MOST_CANDIDATES + 1);
  return jobs.toSorted((a, b) => placeOf(a) - placeOf(b));
}

function splitAtTurns(jobs: JobRow[]): JobRow[][] {
  const rounds: JobRow[][] = [];
  for (const job of jobs) {
    const current = rounds.at(-1);
    const isTurn = isWriting(job.action) && current?.some((each) => !isPreparation(each));
    if (current && !isTurn) current.push(job);
    else rounds.push([job]);
  }
  return rounds;
}

/** Trying the base, or taking up a branch that holds nothing to check, is no round by itself. */
function isPreparation(job: JobRow): boolean {
  return isJobOf("commit", job) || (isJobOf("check", job) && job.trial !== undefined);
}

function roundOf(jobs: JobRow[], number: number): Round {
  const delivery = jobs.findLast((job) => job.result?.delivery)?.result?.delivery;
  const reviewed = jobsOf("review", jobs)[0]?.place;
  const range = delivery ?? (reviewed?.kind === "commit" ? reviewed : undefined);
  return {
    number,
    commit: range?.commit ?? null,
    base: range?.base ?? null,
    tree: delivery?.tree ?? null,
    steps: jobs.filter((job) => !isJobOf("clear", job) || job.state !== "done").map(stepOf),
  };
}

function stepOf(job: JobRow): RoundStep {
  const { result, place } = job;
  const outcome = outcomeOf(job);
  const red = isJobOf("check", job) && job.state === "done" && outcome === "failed" ? job.result : undefined;
  const said = agentResultOf(job);
  const tried = isJobOf("experiment", job) && job.result ? `Tests: ${job.result.tests}.` : undefined;
  const summary = red ? `It ${describeExit(red)}.` : (job.failure?.message ?? tried ?? result?.summary);
  const source = { reviewer: job.agent ?? "", commit: place?.kind === "commit" ? place.commit : null };
  const findings = isJudging(job.action) ? (said?.findings ?? []) : [];

  return {
    job: job.id,
    name: job.name,
    action: job.action,
    isTurn: isWriting(job.action),
    outcome,
    agent: job.agent ?? null,
    command: commandOf(job) ?? null,
    summary: cut([summary, ...(said?.questions ?? [])].join("\n\n").trim(), LONGEST_TEXT) || null,
    output: lastLines(red?.output ?? "").slice(-LONGEST_TEXT) || null,
    findings: readFindings(findings.slice(0, MOST_FINDINGS), source),
    findingsLeftOut: Math.max(0, findings.length - MOST_FINDINGS),
    created_at: job.created_at,
    started_at: job.started_at ?? null,
    ended_at: job.ended_at ?? null,
  };
}

function outcomeOf(job: JobRow): RoundStep["outcome"] {
  const { state, action } = job;
  if (state !== "done") return state;
  if (isJobOf("check", job)) return job.result?.exit_status === 0 ? "passed" : "failed";
  if (isJobOf("merge", job)) return "conflicts" in (job.result ?? {}) ? "blocked" : "done";
  if (isJobOf("land", job)) return job.result?.landing === "blocked" ? "blocked" : "done";

  const decision = agentResultOf(job)?.decision;
  if (decision === "blocked") return isJudging(action) ? "escalated" : "blocked";
  if (decision === "approved" || decision === "changes_requested" || decision === "failed") return decision;
  return "done";
}

export interface ShownFinding {
  reviewer: string;
  /** The commit that was reviewed, to which `line` refers. */
  commit: string | null;
  severity: string | null;
  file: string | null;
  line: number | null;
  text: string;
}

/** A reviewer may put anything in `findings`. What is no place or severity stays in the text. */
export function readFindings(
  given: unknown[],
  source: Pick<ShownFinding, "reviewer" | "commit">,
): ShownFinding[] {
  return given.flatMap((raw): ShownFinding[] => {
    if (describeFindings([raw]).length === 0) return [];

    const fields = isMapping(raw) ? raw : { title: raw };
    const severity = typeof fields.severity === "string" ? fields.severity : null;
    const place = placeOf(fields.file, fields.line);
    const rest = {
      ...fields,
      ...(severity !== null && { severity: undefined }),
      ...(place.file !== null && { file: undefined }),
      ...(place.line !== null && { line: undefined }),
    };
    const text = cut(describeFindings([rest])[0] ?? "", LONGEST_TEXT);
    return [{ ...source, severity, ...place, text }];
  });
}

/** Takes `./a.js`, `a.js:12` and a range of lines, which counts as its first. */
function placeOf(file: unknown, line: unknown): Pick<ShownFinding, "file" | "line"> {
  if (typeof file !== "string" || file.trim() === "") return { file: null, line: null };

  const [, path = file, suffix] = file.match(/^(.+?):(\d+)(?:[-:]\d+)?$/) ?? [];
  const number = Number.parseInt(String(line ?? suffix), 10);
  return { file: posix.normalize(path), line: number > 0 ? number : null };
}
