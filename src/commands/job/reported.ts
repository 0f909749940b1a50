import { UsageError } from "../../base/refusal.ts";
import type { AgentJob } from "../../engine/records/job-schema.ts";
import { field, type InputOf } from "../call/fields.ts";

export const reportedFields = {
  pr: field.integer("The pull request that the work is about", { min: 1 }),
  headSha: field.text("The commit that the work is about", { placeholder: "SHA" }),
};

export function reportedOf({
  pr,
  headSha,
}: InputOf<typeof reportedFields>): NonNullable<AgentJob["reported"]> {
  if (headSha !== undefined && !/^[0-9a-f]{4,64}$/i.test(headSha)) {
    throw new UsageError("--head-sha takes a commit's id, in hexadecimal digits.");
  }
  return { pr, head_sha: headSha?.toLowerCase() };
}
