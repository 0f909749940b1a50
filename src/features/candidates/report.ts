import type { View } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { readJobs } from "../../engine/records/job.ts";
import { type Job, jobsOf } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import { describeCost, timeAtWork, totalUsage, type UsageTotal } from "../../engine/records/usage.ts";
import type { RunReport } from "../../engine/report.ts";
import type { Store } from "../../store/store.ts";
import { reportTaskRun } from "../run/report.ts";
import { type Candidate, chosenIn, contestOptionsOf, withoutLosers } from "../tasks/flow/candidates.ts";
import type { Standing } from "./actions.ts";

const LINE_WIDTH = 1000;

interface CandidateRow extends Standing {
  agent: string;
  branch: string;
  /** Null if it committed nothing. */
  commit: string | null;
  checks: "passed" | "failed";
  chosen: boolean;
  rounds: number;
  added: number;
  removed: number;
  duration_ms: number;
  usage: UsageTotal;
}

declare module "../../engine/report.ts" {
  interface RunReport {
    candidates?: CandidateRow[];
    /** Why that candidate was chosen. */
    chosen_because?: string;
  }
}

/** The report of a task's run, which is about the chosen candidate's work if there were several. */
export function reportWithCandidates(desk: Store, run: Run, jobs: Job[]): Partial<RunReport> {
  const { candidates, pick } = contestOptionsOf(run);
  const report = reportTaskRun(desk, run, withoutLosers(jobs));
  if (!candidates) return report;

  const chosen = chosenIn(jobs) ?? pick?.replaces;
  const contest = pick ? readJobs(desk, pick.run) : jobs;
  const standings = jobsOf("adopt", contest)[0]?.standings ?? [];
  return {
    ...report,
    worktree: chosen === undefined ? null : report.worktree,
    candidates: candidates.map((candidate) => ({
      ...rowOf(candidate, contest),
      chosen: candidate.number === chosen,
      ...standings.find(({ number }) => number === candidate.number),
    })),
    chosen_because: jobsOf("adopt", jobs)[0]?.why,
  };
}

function rowOf({ number, agent, place }: Candidate, jobs: Job[]): Omit<CandidateRow, "chosen"> {
  const own = jobs.filter(({ candidate }) => candidate === number);
  const delivery = own.findLast(({ result }) => result?.delivery)?.result?.delivery;
  const files = delivery?.files ?? [];
  const commit = delivery && files.length > 0 ? delivery.commit : null;

  const checks = jobsOf("check", own).filter(
    (job) => job.place.commit === commit && job.name.endsWith(": check"),
  );
  const passes = (command: string): boolean =>
    checks.findLast((job) => job.command === command)?.result?.exit_status === 0;

  return {
    number,
    agent,
    branch: place.branch,
    commit,
    checks: place.checks.every(passes) ? "passed" : "failed",
    rounds: jobsOf("implement", own).filter(({ state }) => state === "done").length,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
    duration_ms: timeAtWork(own),
    usage: totalUsage(own),
  };
}

/** All the candidates in one table, then why one was chosen and why any were dropped. */
export function candidatesTable(
  { candidates, chosen_because, outcome, plan }: RunReport,
  view: View,
): string {
  if (!candidates || outcome === "running" || plan?.approved === false) return "";

  const heading = [
    "",
    "candidate",
    "commit",
    "checks",
    "others' tests",
    "change",
    "rounds",
    "time",
    "cost",
    "rank",
  ];
  const rows = candidates.map((row) => [
    row.chosen ? view.green("chosen") : "",
    `${row.number} ${view.oneLine(row.agent)}`,
    row.commit ? short(row.commit) : "-",
    row.commit ? row.checks : "-",
    tallyOf(row),
    row.commit ? `+${row.added} -${row.removed}` : "-",
    String(row.rounds),
    view.duration(row.duration_ms),
    describeCost(row.usage)?.replace("cost ", "") ?? "-",
    String(row.rank ?? "-"),
  ]);
  const reasons = [
    ...(chosen_because ? [chosen_because] : []),
    ...candidates.flatMap(({ number, dropped }) =>
      dropped ? `Candidate ${number} was dropped: ${dropped}` : [],
    ),
  ];
  return [
    "",
    view.columns([heading.map(view.dim), ...rows], { indent: "  " }),
    ...reasons.map((line) => `  ${view.oneLine(line, LINE_WIDTH)}`),
  ].join("\n");
}

function tallyOf({ rival_tests = [] }: Standing): string {
  if (rival_tests.length === 0) return "-";
  const count = (wanted: string): number => rival_tests.filter(({ result }) => result === wanted).length;
  const unknown = count("unknown") > 0 ? `, ${count("unknown")} unknown` : "";
  return `${count("pass")} of ${rival_tests.length} pass${unknown}`;
}
