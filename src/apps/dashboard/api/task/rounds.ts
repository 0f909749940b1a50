import { posix } from "node:path";
import { findingsAsMarkdown } from "../../../../agents/result.ts";
import { isMapping } from "../../../../base/collections.ts";
import { cut } from "../../../../base/wording.ts";
import type { Task } from "../../../../desk/tasks/task.ts";
import { type Actions, actionOf } from "../../../../engine/action.ts";
import { describeExit, lastLines } from "../../../../engine/programs/shell.ts";
import { isJudging, isWriting } from "../../../../engine/records/agent-job.ts";
import { type JobRow, listJobs } from "../../../../engine/records/job.ts";
import { agentResultOf, commandOf, isJobOf, jobsOf } from "../../../../engine/records/job-schema.ts";
import { listRuns, type RunRow } from "../../../../engine/records/run.ts";
import { totalUsage, type UsageTotal } from "../../../../engine/records/usage.ts";
import { gistOf } from "../../../../engine/runner/progress.ts";
import { CLOSING_FLOWS } from "../../../../features/history/run-standing.ts";
import type { Fault } from "../../../../features/status/attention.ts";
import { type PresentRun, presentRun } from "../../../../features/status/present-run.ts";
import { chosenIn, MOST_CANDIDATES, withoutLosers } from "../../../../features/tasks/flow/candidates.ts";
import type { Store } from "../../../../store/store.ts";
import { type JobSummary, summarize } from "../job/summary.ts";
import type { Scope } from "../query.ts";

const MOST_FINDINGS = 200;
const LONGEST_TEXT = 4000;

/** One job of a round. */
export interface RoundStep
  extends Pick<JobSummary, "standing" | "verdict" | "duration_ms" | "working_since"> {
  job: string;
  name: string;
  action: JobRow["action"];
  /** It is a turn of the driver. */
  isTurn: boolean;
  /** It is a check of the round's own commit, and no trial of its base. */
  isCheck: boolean;
  agent: string | null;
  command: string | null;
  summary: string | null;
  /** The end of a red check's output. */
  output: string | null;
  findings: ShownFinding[];
  findingsLeftOut: number;
  created_at: string;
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
  reason: string | null;
  created_at: string;
  usage: UsageTotal;
  /** What it did outside any round, such as planning, landing or discarding. */
  steps: RoundStep[];
  rounds: Round[];
}

interface History<Run = RunOfTask> {
  /** Oldest first. */
  runs: Run[];
  usage: UsageTotal;
  faults: Fault[];
}

export type PresentHistory = History<RunOfTask & PresentRun>;

type TaskKey = Pick<Task, "project" | "id">;

/** With how each run stands now. */
export async function readPresentHistory(
  { desk, actions, context }: Scope,
  task: TaskKey,
): Promise<PresentHistory> {
  const rows = runsOf(desk, task);
  const present = await Promise.all(rows.map((run) => presentRun(desk, run, context)));
  const history = historyOf(desk, actions, rows);
  return {
    ...history,
    runs: history.runs.map((run, index) => ({ ...run, ...(present[index] as PresentRun) })),
  };
}

/** Without `actions`, a step that only its action can judge, such as a merge, has no verdict. */
export function readHistory(desk: Store, task: TaskKey, actions: Actions = new Map()): History {
  return historyOf(desk, actions, runsOf(desk, task));
}

function runsOf(desk: Store, { project, id }: TaskKey): RunRow[] {
  return listRuns(desk).rows.filter((run) => run.project === project && run.task === id);
}

function historyOf(desk: Store, actions: Actions, ofTask: RunRow[]): History {
  const listings = ofTask.map((run) => ({ run, ...listJobs(desk, run.id) }));
  const all: Round[] = [];

  const runs = listings.map(({ run, rows }): RunOfTask => {
    const before = all.length;
    const apart: RoundStep[] = [];

    for (const jobs of splitAtTurns(inOrderOfRounds(rows))) {
      const shown = jobs.filter((job) => !isJobOf("clear", job) || job.state !== "done");
      const steps = shown.map((job) => stepOf(desk, actions, job, run));
      const range = rangeOf(jobs);
      const earlier = all.findLast(({ commit }) => commit !== null && commit === range.commit);
      const isReviewed = jobs.some(({ action }) => isJudging(action));
      const isJudged = isReviewed || jobs.some((job) => isJobOf("check", job) && !isPreparation(job));
      // A commit that a person made has no turn, and is a round once it is checked or reviewed.
      const isByHand = range.commit !== null && !earlier && isJudged && !CLOSING_FLOWS.includes(run.flow);

      if (steps.some(({ isTurn }) => isTurn) || isByHand)
        all.push({ number: all.length + 1, ...range, steps });
      else if (earlier && isReviewed) earlier.steps.push(...steps);
      else apart.push(...steps);
    }

    const { id, created_at, end } = run;
    const rounds = all.slice(before);
    return { id, created_at, reason: end?.reason ?? null, usage: totalUsage(rows), steps: apart, rounds };
  });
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

function rangeOf(jobs: JobRow[]): Pick<Round, "commit" | "base" | "tree"> {
  const delivery = jobs.findLast((job) => job.result?.delivery)?.result?.delivery;
  const reviewed = jobsOf("review", jobs).find(({ ranks }) => !ranks)?.place;
  const range = delivery ?? (reviewed?.kind === "commit" ? reviewed : undefined);
  return {
    commit: range?.commit ?? null,
    base: range?.base ?? null,
    tree: delivery?.tree ?? null,
  };
}

function stepOf(desk: Store, actions: Actions, job: JobRow, run: RunRow): RoundStep {
  const { result, place } = job;
  const { standing, verdict, duration_ms, working_since } = summarize(desk, actions, job, run);
  const red = isJobOf("check", job) && verdict === "red" ? job.result : undefined;
  const said = agentResultOf(job);
  const tried = isJobOf("experiment", job) && job.result ? `Tests: ${job.result.tests}.` : undefined;
  const obstacle = verdict === "blocked" && !said ? gistOf(job, actionOf(actions, job)) : undefined;
  const summary = red
    ? `It ${describeExit(red)}.`
    : (job.failure?.message ?? tried ?? result?.summary ?? obstacle);
  const source = { reviewer: job.agent ?? "", commit: place?.kind === "commit" ? place.commit : null };
  const findings = isJudging(job.action) ? (said?.findings ?? []) : [];

  return {
    job: job.id,
    name: job.name,
    action: job.action,
    isTurn: isWriting(job.action),
    isCheck: isJobOf("check", job) && !isPreparation(job),
    ...{ standing, verdict, duration_ms, working_since },
    agent: job.agent ?? null,
    command: commandOf(job) ?? null,
    summary: cut([summary, ...(said?.questions ?? [])].join("\n\n").trim(), LONGEST_TEXT) || null,
    output: lastLines(red?.output ?? "").slice(-LONGEST_TEXT) || null,
    findings: readFindings(findings.slice(0, MOST_FINDINGS), source),
    findingsLeftOut: Math.max(0, findings.length - MOST_FINDINGS),
    created_at: job.created_at,
  };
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
    if (findingsAsMarkdown([raw]).length === 0) return [];

    const fields = isMapping(raw) ? raw : { title: raw };
    const severity = typeof fields.severity === "string" ? fields.severity : null;
    const place = placeOf(fields.file, fields.line);
    const rest = {
      ...fields,
      ...(severity !== null && { severity: undefined }),
      ...(place.file !== null && { file: undefined }),
      ...(place.line !== null && { line: undefined }),
    };
    const text = cut(findingsAsMarkdown([rest])[0] ?? "", LONGEST_TEXT);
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
