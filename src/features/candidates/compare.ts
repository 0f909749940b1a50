import { describeEvidence } from "../../desk/tasks/evidence.ts";
import { isLive, type Task } from "../../desk/tasks/task.ts";
import { readJobs } from "../../engine/records/job.ts";
import { type Job, jobsOf } from "../../engine/records/job-schema.ts";
import type { Delivery } from "../../engine/records/result.ts";
import { readRun } from "../../engine/records/run.ts";
import { runState } from "../../engine/runs/control.ts";
import { isAtWork, lastRunOf } from "../../engine/runs/state.ts";
import type { Store } from "../../store/store.ts";
import { combined, type SuiteRun, weigh } from "../evidence/flow/verdict.ts";
import { findContest } from "../tasks/contest.ts";
import { closingNotesOf } from "../tasks/flow/closing-notes.ts";
import { reportWithCandidates } from "./report.ts";

/** A task's candidates as they left the contest, and which of them a person may pick. Null if it had none. */
export function compareCandidates(desk: Store, task: Task) {
  const contest = findContest(desk, task);
  if (!contest) return null;

  const jobs = readJobs(desk, contest.run);
  const { candidates = [], chosen_because } = reportWithCandidates(desk, readRun(desk, contest.run), jobs);
  const last = lastRunOf(desk, task);
  const isOpen = isLive(task) && !task.pull_request && !(last && isAtWork(runState(desk, last)));

  const rows = candidates.map((row) => {
    const own = jobsOfCandidate(jobs, row.number);
    const chosen = row.number === contest.chosen;
    const checks = contest.candidates.find(({ number }) => number === row.number)?.place.checks ?? [];
    return {
      ...row,
      chosen,
      atWork: own.some(({ state }) => state === "running" || state === "ready"),
      evidence: row.commit && row.checks === "passed" ? evidenceOf(own, checks) : [],
      notes: closingNotesOf(own).notes,
      pickable: isOpen && !chosen && row.commit !== null,
    };
  });
  const isOverruled = candidates.some(({ number, chosen }) => chosen !== (number === contest.chosen));
  return { rows, why: isOverruled ? `A person picked candidate ${contest.chosen}.` : chosen_because };
}

function jobsOfCandidate(jobs: Job[], number: number): Job[] {
  return jobs.filter(({ candidate }) => candidate === number);
}

function deliveryOf(jobs: Job[]): Delivery | undefined {
  return jobs.findLast(({ result }) => result?.delivery)?.result?.delivery;
}

/** Only the chosen one's evidence is kept with the task, so it is weighed again from the experiments. */
function evidenceOf(jobs: Job[], checks: string[]): string[] {
  const delivery = deliveryOf(jobs);
  const experiments = jobsOf("experiment", jobs);
  if (!delivery || experiments.some(({ result }) => !result)) return [];

  const outcome = (suite: string, code: string): SuiteRun | undefined => {
    const tries = experiments.filter((job) => job.suite === suite && job.place.commit === code);
    return combined(checks.flatMap((check) => tries.findLast((job) => job.command === check)?.result ?? []));
  };
  const { base, commit } = delivery;
  const findings = {
    oldOnNew: outcome(base, commit),
    newOnOld: outcome(commit, base),
    oldOnOld: outcome(base, base),
  };
  return describeEvidence(weigh(delivery, checks, findings));
}
