import type { PullRequestHost } from "../../features/run/pull-request-host.ts";
import { publishForReview, throughPullRequest } from "./flow/landing.ts";

/** Every run loads this, so what talks to GitHub is loaded only when it is called. */
export default {
  steps: { land: throughPullRequest, publishForReview },
  fetchStart: async (...args) => (await import("./pulls/start.ts")).planPullRequest(...args),
  fetchForReview: async (...args) => (await import("./pulls/review.ts")).fetchForReview(...args),
  withdraw: async (...args) => (await import("./pulls/withdraw.ts")).withdrawFromQueue(...args),
} satisfies PullRequestHost;
