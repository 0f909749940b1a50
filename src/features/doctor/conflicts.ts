import { readConflictConcerns } from "../status/conflicts.ts";
import { type Finding, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

export function examineConflicts({ desk }: Survey): Finding[] {
  return readConflictConcerns(desk).rows.map(({ subject, reason, next }) =>
    warning(`Sync met a conflict in ${subject}. ${reason}`, next),
  );
}
