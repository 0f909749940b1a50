import * as v from "valibot";

const LONGEST_QUOTE = 60;

/** A JSON object from an agent's answer, not yet checked. */
export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A fault in words that an agent can act on. */
export function describeIssue(issue: v.BaseIssue<unknown>): string {
  return `"${v.getDotPath(issue)}" ${issue.message} (found ${issue.received.slice(0, LONGEST_QUOTE)})`;
}
