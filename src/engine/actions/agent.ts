import * as v from "valibot";
import { defineAction } from "../action.ts";
import { AgentJobResultSchema, AgentSpecSchema } from "../records/agent-job.ts";
import { DeliverySchema } from "../records/result.ts";
import type { AgentWork } from "../work.ts";

const reader = { spec: AgentSpecSchema, result: AgentJobResultSchema };

const SaidSchema = v.object({ ...AgentJobResultSchema.entries, delivery: v.optional(DeliverySchema) });

/** A flow always gets a writer's delivery. Only the record of work that was done outside has none. */
const writer = {
  spec: AgentSpecSchema,
  result: v.pipe(SaidSchema, v.required(SaidSchema, ["delivery"])),
};

declare module "../records/job-schema.ts" {
  interface ActionSchemas {
    ask: typeof reader;
    implement: typeof writer;
    review: typeof reader;
  }
}

const agent = {
  run: async (work: AgentWork) => (await import("../agent-jobs/run-agent.ts")).runAgent(work),
  isConfined: () => true,
  isPaid: true,
  isPortable: true,
};

export default [
  defineAction({ name: "ask", ...reader, ...agent }),
  defineAction({ name: "implement", ...writer, ...agent }),
  defineAction({ name: "review", ...reader, ...agent }),
];
