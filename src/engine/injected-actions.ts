import type { Conductor } from "./conductor.ts";
import type { Context } from "./context.ts";
import type { Actions } from "./work.ts";

/** The actions that need flows or services. Each imports its code only when a job asks for it. */
export function actionsOf(context: Context, conductor: Conductor): Actions {
  return {
    deliver: async (work) =>
      (await import("../features/backlog/deliver.ts")).deliverTask(work, context, conductor),
    async merge(work) {
      const { mergeOntoTarget } = await import("../features/landing/merge.ts");
      const { newCommandsAt } = await import("../features/landing/read-gate.ts");
      return mergeOntoTarget(work, (onto) => newCommandsAt(work, onto));
    },
    async land(work) {
      const { landCommit } = await import("../features/landing/land.ts");
      const { readGateFor } = await import("../features/landing/read-gate.ts");
      return landCommit(work, () => readGateFor(work, null));
    },
    survey: async (work) => (await import("../features/backlog/survey.ts")).awaitTasks(work),
    route: async (work) => (await import("../features/review/route.ts")).route(work),
    comment: async (work) => (await import("../integrations/github/post-verdict.ts")).postVerdict(work),
    publish: async (work) => (await import("../integrations/github/pulls/publish.ts")).publish(work),
    "merge-pull": async (work) => (await import("../integrations/github/pulls/merge.ts")).mergePull(work),
  };
}
