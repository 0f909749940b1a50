import { describeFindings } from "../../agents/result.ts";
import type { ReviewAttempt } from "../../desk/reviews.ts";
import type { Delivery, JobSpec } from "../../jobs/job-schema.ts";
import { digest } from "../../store/names.ts";
import type { DoneJob } from "../script.ts";
import type { Brief } from "./options.ts";
import { entryOf } from "./options.ts";
import { personSection, reviewPrompt } from "./prompts.ts";
import type { Objection, Story } from "./story.ts";

/** Has every required reviewer judge a commit that passed its checks. */
export function review(story: Story, delivery: Delivery): Objection | undefined {
  const jobs = story.script.all(
    withObjectors(story, delivery, panel(story)).map((chosen, index) =>
      reviewJob(story, delivery, chosen, index),
    ),
  );
  for (const job of jobs) recordReview(story, delivery, job);

  const answers = decided(jobs, "blocked").map((job) => story.consult(job.agent ?? "", rationaleOf(job)));
  const returned = decided(jobs, "changes_requested");
  if (answers.length === 0 && returned.length === 0) return undefined;

  story.answered.push(...[...returned, ...decided(jobs, "blocked")].map(reviewId));

  // The answer may call for a change, so the driver hears it too, in a round that is not counted.
  if (returned.length === 0) story.roundsLeft++;

  const findings = returned.map((job) => `${job.agent}: ${rationaleOf(job)}`).join("\n\n");
  story.dispute = findings ? { findings } : undefined;
  return {
    reason: returned[0]
      ? `The review by ${returned[0].agent} asks for changes: ${returned[0].result.summary ?? "see its findings."}`
      : "The reviewer had a question. Change whatever its answer calls for.",
    details: [findings, ...answers.map(personSection)].filter(Boolean).join("\n\n"),
  };
}

type Chosen = Pick<JobSpec, "agent" | "fallbacks" | "notices">;

/** Chosen only now, since a usage limit may have brought in further writers. */
function panel({ options, writers }: Story): Chosen[] {
  const { reviewers, judges: portfolio = options.portfolio } = options;
  const wrote = (agent: string): boolean =>
    [...writers].some((writer) => entryOf(options, writer) === entryOf(options, agent));
  const noticeFor = (agent: string, why: string): string[] | undefined =>
    wrote(agent) ? [`${why}, so a fresh session of ${agent} reviews that agent's own work.`] : undefined;

  if (reviewers.length > 0) {
    return reviewers.map((agent) => ({ agent, notices: noticeFor(agent, `${agent} is a named reviewer`) }));
  }
  const outsiders = portfolio.filter((agent) => !wrote(agent));
  const [agent = "", ...fallbacks] = outsiders.length > 0 ? outsiders : portfolio.toReversed();
  const why = portfolio.length === 1 ? "Only one agent is available" : "Every agent worked on this change";
  return [{ agent, fallbacks, notices: noticeFor(agent, why) }];
}

/** Whoever objected before this run, and has had no answer, is asked again. */
function withObjectors({ options, answered }: Story, { commit: head }: Delivery, chosen: Chosen[]): Chosen[] {
  const { objections = [], judges = options.portfolio } = options;
  const objectors = objections
    .filter(({ id, commit = head }) => commit === head && !answered.includes(id))
    .map(({ reviewer }) => reviewer)
    .filter((reviewer) => judges.includes(reviewer) && !chosen.some(({ agent }) => agent === reviewer));
  return [...chosen, ...[...new Set(objectors)].map((agent) => ({ agent }))];
}

function reviewJob(story: Story, delivery: Delivery, chosen: Chosen, index: number): JobSpec {
  return {
    key: index === 0 ? `review-${story.turns}` : `review-${story.turns}-${index + 1}`,
    name: "review",
    action: "review",
    seat: reviewerSeat(story),
    ...chosen,
    retry: 1,
    timeout: story.options.timeout,
    place: { kind: "commit", commit: delivery.commit, base: delivery.base },
    prompt: reviewPrompt(story, delivery),
  };
}

function decided(jobs: DoneJob[], decision: string): DoneJob[] {
  return jobs.filter(({ result }) => result.decision === decision);
}

function rationaleOf({ result }: DoneJob): string {
  const points = [...describeFindings(result.findings ?? []), ...(result.questions ?? [])];
  const said = [result.summary, ...points.map((point) => `- ${point}`)].filter(Boolean).join("\n");
  return said || (result.answer ?? "").trim();
}

export function recordReview(story: Story, delivery: Delivery, job: DoneJob): void {
  const { brief, place } = story.options;
  const subject = { brief, checks: place.checks, address: reviewerSeat(story) };
  const settles = story.answered.length > 0 ? [...story.answered] : undefined;
  story.script.record({ kind: "reviewed", review: { ...attemptOf(subject, delivery, job), settles } });
}

function reviewId({ id, created_at }: DoneJob): string {
  return `R-${Date.parse(created_at).toString(36)}-${digest(id, 8)}`;
}

export function reviewerSeat({ task, project }: { task?: string; project?: string }): string {
  return `reviewer.${task}@${project}`;
}

export function attemptOf(
  { brief, checks, address }: { brief: Brief; checks: string[]; address: string },
  delivery: Pick<Delivery, "base" | "commit"> & { files: { path: string }[] },
  job: DoneJob,
): ReviewAttempt {
  const { title, body, criteria } = brief;
  const { decision } = job.result;
  return {
    id: reviewId(job),
    status: "complete",
    created_at: job.created_at,
    completed_at: job.ended_at,
    delivery_head: delivery.commit,
    reviewer: { address, model: job.agent ?? "" },
    input: {
      task: { title, body, done_when: criteria.map((text) => ({ text })) },
      deterministic_gates: checks,
      implementation: {
        changed_files: delivery.files.map(({ path }) => path),
        diff_command: `git diff ${delivery.base}..${delivery.commit}`,
      },
    },
    result: {
      decision: decision === "approved" ? "APPROVE" : decision === "blocked" ? "ESCALATE" : "RETURN",
      rationale: rationaleOf(job),
    },
  };
}
