import { evidenceFor } from "../../../desk/tasks/evidence.ts";
import type { AgentActionName } from "../../../engine/records/agent-job.ts";
import type { DoneJob } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import { UNROUTED } from "../../../integrations/jev/flow.ts";
import {
  type Reviewer,
  rationaleOf,
  reviewCommit,
  reviewId,
  routeCommit,
} from "../../review/flow/review-commit.ts";
import { type ReviewSubject, reviewerSeat } from "../../review/flow/subject.ts";
import { personSection } from "../../tasks/flow/brief.ts";
import { closingNotesOf } from "../../tasks/flow/closing-notes.ts";
import { describeEarlierRed } from "../../tasks/flow/earlier-red.ts";
import { PLAIN_SETTING } from "../../tasks/flow/review-setting.ts";
import { portfolioIdOf } from "../../tasks/flow/run-options.ts";
import type { Objection, TaskFlowState } from "./state.ts";

/** Has every required reviewer judge a commit that passed its checks. */
export function reviewBranch(state: TaskFlowState, delivery: Delivery): Objection | undefined {
  const { routing, chosen } = route(state, delivery);
  const reviewers = withObjectors(state, delivery, chosen).map((reviewer, index) => ({
    key: index === 0 ? `review-${state.turns}` : `review-${state.turns}-${index + 1}`,
    ...reviewer,
  }));
  const jobs = reviewCommit(
    state.script,
    reviewSubjectOf(state, delivery, routing),
    { reviewers, timeout: state.options.timeout },
    { settles: state.answered },
  );

  const answers = decided(jobs, "blocked").map((job) => state.consult(job.agent ?? "", rationaleOf(job)));
  const returned = decided(jobs, "changes_requested");
  if (answers.length === 0 && returned.length === 0) return undefined;

  state.answered.push(...[...returned, ...decided(jobs, "blocked")].map(reviewId));

  // The answer may call for a change, so the driver hears it too, in a round that is not counted.
  if (returned.length === 0) state.roundsLeft++;

  const findings = returned.map((job) => `${job.agent}: ${rationaleOf(job)}`).join("\n\n");
  state.dispute = findings ? { findings } : undefined;
  return {
    reason: returned[0]
      ? `The review by ${returned[0].agent} asks for changes: ${returned[0].result.summary ?? "see its findings."}`
      : "The reviewer had a question. Change whatever its answer calls for.",
    details: [findings, ...answers.map(personSection)].filter(Boolean).join("\n\n"),
    subject: "Address the review",
  };
}

type Chosen = Omit<Reviewer, "key">;

type Routing = ReviewSubject["routing"];

/** How far the review must look. Where the panel leaves a choice of outsiders, Jev makes that too. */
function route(state: TaskFlowState, delivery: Delivery): { routing: Routing; chosen: Chosen[] } {
  const chosen = panel(state);
  if (!state.options.routes) return { routing: UNROUTED, chosen };

  const [{ agent: first = "", fallbacks = [], notices } = {}] = chosen;
  const candidates = notices ? [first] : [first, ...fallbacks];
  const request = { key: `route-${state.turns}`, task: state.task, candidates };
  const { routing, agent } = routeCommit(state.script, reviewSubjectOf(state, delivery), request);
  if (agent === first) return { routing, chosen };
  return { routing, chosen: [{ agent, fallbacks: candidates.filter((each) => each !== agent) }] };
}

/** Chosen only now, since a usage limit may have brought in further writers. */
function panel({ options, writers }: TaskFlowState): Chosen[] {
  const { reviewers, judges: portfolio = options.portfolio } = options;
  const wrote = (agent: string): boolean =>
    [...writers].some((writer) => portfolioIdOf(options, writer) === portfolioIdOf(options, agent));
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
function withObjectors(
  { options, answered }: TaskFlowState,
  { commit: head }: Delivery,
  chosen: Chosen[],
): Chosen[] {
  const { objections = [], judges = options.portfolio } = options;
  const objectors = objections
    .filter(({ id, commit = head }) => commit === head && !answered.includes(id))
    .map(({ reviewer }) => reviewer)
    .filter((reviewer) => judges.includes(reviewer) && !chosen.some(({ agent }) => agent === reviewer));
  return [...chosen, ...[...new Set(objectors)].map((agent) => ({ agent }))];
}

function decided(jobs: DoneJob<AgentActionName>[], decision: string): DoneJob<AgentActionName>[] {
  return jobs.filter(({ result }) => result.decision === decision);
}

export function reviewSubjectOf(state: TaskFlowState, delivery: Delivery, routing?: Routing): ReviewSubject {
  const { brief, place, history, review: setting = PLAIN_SETTING } = state.options;
  const closing = closingNotesOf(state.writing, history);
  // With no turn of the driver, only the commit of this run knows what is left out.
  if (state.writing.length === 0 && delivery.left_out) closing.left_out = [delivery.left_out];

  return {
    brief,
    guidance: state.guidance,
    setting,
    address: reviewerSeat(state),
    delivery,
    checks: state.checks,
    evidence: evidenceFor(state, delivery.commit),
    earlierRed: describeEarlierRed(state.lastRed, delivery),
    folder: state.script.run.site?.folder,
    runtime: { worktree: place.worktree, branch: place.branch },
    routing,
    dispute: state.dispute,
    closing,
  };
}
