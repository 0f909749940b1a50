import type { Registry } from "./engine/registry.ts";
import type { PullRequestSteps } from "./features/run/flow/state.ts";
import { loadPullRequestHost } from "./features/run/pull-request-host.ts";

/** Every feature and integration that the engine runs or asks. A new action, flow or report is one line here. */
export const registry: Registry = [
  { actions: () => import("./engine/actions/definitions.ts") },
  { actions: () => import("./features/checks/actions.ts") },
  { actions: () => import("./features/evidence/actions.ts") },
  { actions: () => import("./features/landing/actions.ts") },
  {
    flows: { ask: async () => (await import("./features/ask/flow.ts")).ask },
    reports: { ask: async () => (await import("./features/ask/answer.ts")).finalAnswer },
  },
  {
    actions: () => import("./features/candidates/actions.ts"),
    flows: {
      deliver: async () =>
        (await import("./features/candidates/flow/compete.ts")).withCandidates(await pullRequestSteps()),
      discard: async () => (await import("./features/run/flow/discard.ts")).discard,
    },
    reports: { deliver: async () => (await import("./features/candidates/report.ts")).reportWithCandidates },
  },
  {
    actions: () => import("./features/review/actions.ts"),
    flows: {
      review: async () => (await import("./features/review/flow/behavioral-review.ts")).behavioralReview,
    },
    reports: { review: async () => (await import("./features/review/report.ts")).reportReview },
  },
  {
    actions: () => import("./features/backlog/actions.ts"),
    flows: { backlog: async () => (await import("./features/backlog/flow/backlog.ts")).backlog },
    reports: { backlog: async () => (await import("./features/backlog/report.ts")).reportBacklog },
  },
  {
    flows: { stages: async () => (await import("./features/workflows/flow/stages.ts")).stages },
    reports: { stages: async () => (await import("./features/workflows/status.ts")).deliveredBranch },
  },
  {
    flows: {
      orchestra: async () =>
        (await import("./features/delegation/flow/orchestra.ts")).orchestraFlow(await pullRequestSteps()),
    },
    reports: { orchestra: async () => (await import("./features/delegation/report.ts")).reportOrchestra },
  },
  {
    actions: () => import("./features/revert/actions.ts"),
    flows: { revert: async () => (await import("./features/revert/flow.ts")).revert },
    reports: { revert: async () => (await import("./features/revert/report.ts")).reportRevert },
  },
  { flows: { board: async () => (await import("./features/board/flow.ts")).boardItem } },
  { findAgent: async () => (await import("./features/live-seats/host.ts")).agentInPane },
  { afterRun: async () => (await import("./features/gc/upkeep.ts")).keepWithinCaps },
  { openFleet: async () => (await import("./integrations/fleet/dispatch/dispatcher.ts")).Dispatcher.open },
  {
    actions: () => import("./integrations/github/actions.ts"),
    flows: { watch: async () => (await import("./integrations/github/flow/watch.ts")).watchFlow },
    pullRequests: () => import("./integrations/github/host.ts"),
  },
];

async function pullRequestSteps(): Promise<PullRequestSteps> {
  return (await loadPullRequestHost(registry)).steps;
}
