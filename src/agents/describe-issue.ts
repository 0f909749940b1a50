import * as v from "valibot";

const LONGEST_RECEIVED = 60;

/** A fault in words that an agent can act on. */
export function describeIssue(issue: v.BaseIssue<unknown>): string {
  return `"${v.getDotPath(issue)}" ${issue.message} (found ${issue.received.slice(0, LONGEST_RECEIVED)})`;
}
