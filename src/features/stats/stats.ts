import { compareText, groupBy } from "../../base/collections.ts";
import { parseDuration } from "../../base/time.ts";
import type { Price } from "../../desk/portfolio.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import { DEFAULT_TIMEOUT } from "../../engine/limits.ts";
import { isJudging } from "../../engine/records/agent-job.ts";
import type { RunRow } from "../../engine/records/run.ts";
import { didWork, totalUsage, type UsageTotal, withPrice } from "../../engine/records/usage.ts";
import type { AttemptFacts, JobFacts } from "./job-facts.ts";
import { dayOf } from "./period.ts";
import { outcomeOf, type Share } from "./task-outcome.ts";

/** Each `…_of` is the number of tasks that the figure before it rests on. A rate that rests on none is null. */
export interface Figures {
  tasks: number;
  first_pass: number;
  first_pass_of: number;
  first_pass_rate: number | null;
  rounds: number;
  rounds_of: number;
  rounds_mean: number | null;
  landed: number;
  /** Of those that landed. */
  reverted: number;
  wins: number;
  wins_of: number;
  /** Of all its attempts, in any role. Those that ran side by side each count. */
  time_ms: number;
  usage: UsageTotal;
  /** The part of that time and usage which went into reviews. */
  reviews: { count: number; time_ms: number; usage: UsageTotal };
}

export interface Breakdown {
  total: Figures;
  /** Those with the most tasks first. */
  agents: (Figures & { agent: string })[];
}

export interface Stats extends Breakdown {
  /** Null for all that is on record. */
  since: string | null;
  project: string | null;
  /** Local days, oldest first, without those on which nothing happened. They add up to the whole. */
  days: (Breakdown & { day: string })[];
}

/** Jobs and runs are oldest first. */
export interface Records {
  jobs: JobFacts[];
  runs: RunRow[];
  tasks: TaskRow[];
  /** By portfolio id. */
  prices: Map<string, Price | undefined>;
}

export interface Selection {
  /** In milliseconds since the epoch. What happened at that very moment counts. */
  since?: number;
  project?: string;
}

/** What a task or an attempt adds, and on which day. */
interface CountedTask {
  day: string;
  total: Share;
  byAgent: Map<string, Share>;
}

interface CountedAttempt {
  day: string;
  agent: string;
  attempt: AttemptFacts;
  ms: number;
  isReview: boolean;
  isVerdict: boolean;
}

export function computeStats(records: Records, { since, project }: Selection = {}): Stats {
  const inProject = (row: { project?: string }): boolean => project === undefined || row.project === project;
  const jobs = records.jobs.filter(inProject);
  const tasks = countedTasks({ ...records, jobs, tasks: records.tasks.filter(inProject) }, since ?? 0);
  const attempts = countedAttempts(jobs, records.prices, since ?? 0);

  const tasksByDay = groupBy(tasks, ({ day }) => day);
  const attemptsByDay = groupBy(attempts, ({ day }) => day);
  const days = [...new Set([...tasksByDay.keys(), ...attemptsByDay.keys()])].sort();
  return {
    since: since === undefined ? null : new Date(since).toISOString(),
    project: project ?? null,
    ...breakdownOf(tasks, attempts),
    days: days.map((day) => ({
      day,
      ...breakdownOf(tasksByDay.get(day) ?? [], attemptsByDay.get(day) ?? []),
    })),
  };
}

/** A task counts whole or not at all, so that a period which cuts it in two makes no round look like its first. */
function countedTasks(records: Records, since: number): CountedTask[] {
  const nameOf = ({ project, task }: JobFacts | RunRow): string => (task ? `${project}/${task}` : "");
  const jobs = groupBy(records.jobs, nameOf);
  const runs = groupBy(records.runs, nameOf);
  const tasks = new Map(records.tasks.map((task) => [`${task.project}/${task.id}`, task]));
  jobs.delete("");

  return [...new Set([...jobs.keys(), ...tasks.keys()])].flatMap((name) => {
    const outcome = outcomeOf({
      task: tasks.get(name),
      jobs: jobs.get(name) ?? [],
      runs: runs.get(name) ?? [],
    });
    return outcome && outcome.at >= since ? { ...outcome, day: dayOf(outcome.at) } : [];
  });
}

/** An attempt counts when it ends, since only then is its cost known. */
function countedAttempts(jobs: JobFacts[], prices: Records["prices"], since: number): CountedAttempt[] {
  const timeouts = new Map<string, number>();
  const counted: CountedAttempt[] = [];

  for (const job of jobs) {
    const isReview = isJudging(job.action);
    for (const attempt of job.attempts) {
      const { agent, portfolio, started, ended } = attempt;
      if (agent === undefined || ended < since || !didWork(attempt)) continue;

      // An attempt that outlives its runner is closed only when the next one comes, which may be days later.
      const { timeout = DEFAULT_TIMEOUT } = job;
      if (!timeouts.has(timeout)) timeouts.set(timeout, parseDuration(timeout));
      counted.push({
        day: dayOf(ended),
        agent,
        attempt: withPrice(attempt, prices.get(portfolio ?? agent)),
        ms: Math.min(Math.max(ended - started, 0), timeouts.get(timeout) ?? 0),
        isReview,
        isVerdict: isReview && job.state === "done" && attempt === job.attempts.at(-1),
      });
    }
  }
  return counted;
}

function breakdownOf(tasks: CountedTask[], attempts: CountedAttempt[]): Breakdown {
  const attemptsOf = groupBy(attempts, ({ agent }) => agent);
  const sharesOf = groupBy(
    tasks.flatMap(({ byAgent }) => [...byAgent]),
    ([agent]) => agent,
  );

  const agents = [...new Set([...sharesOf.keys(), ...attemptsOf.keys()])].map((agent) => {
    const shares = sharesOf.get(agent)?.map(([, share]) => share);
    return { agent, ...figuresOf(shares ?? [], attemptsOf.get(agent) ?? []) };
  });
  const wholes = tasks.map(({ total }) => total);
  return {
    total: figuresOf(wholes, attempts),
    agents: agents.sort((a, b) => b.tasks - a.tasks || compareText(a.agent, b.agent)),
  };
}

function figuresOf(shares: Share[], attempts: CountedAttempt[]): Figures {
  const count = (holds: (share: Share) => boolean | undefined): number => shares.filter(holds).length;
  const first_pass = count(({ firstPass }) => firstPass);
  const first_pass_of = count(({ firstPass }) => firstPass !== undefined);
  const rounds = shares.reduce((sum, share) => sum + share.rounds, 0);
  const rounds_of = count((share) => share.rounds > 0);
  const reviews = attempts.filter(({ isReview }) => isReview);

  return {
    tasks: shares.length,
    first_pass,
    first_pass_of,
    first_pass_rate: first_pass_of > 0 ? first_pass / first_pass_of : null,
    rounds,
    rounds_of,
    rounds_mean: rounds_of > 0 ? rounds / rounds_of : null,
    landed: count(({ landed }) => landed),
    reverted: count(({ reverted }) => reverted),
    wins: count(({ won }) => won),
    wins_of: count(({ won }) => won !== undefined),
    ...effortOf(attempts),
    reviews: { count: reviews.filter(({ isVerdict }) => isVerdict).length, ...effortOf(reviews) },
  };
}

function effortOf(counted: CountedAttempt[]): Pick<Figures, "time_ms" | "usage"> {
  return {
    time_ms: counted.reduce((sum, { ms }) => sum + ms, 0),
    usage: totalUsage([{ attempts: counted.map(({ attempt }) => attempt) }]),
  };
}
