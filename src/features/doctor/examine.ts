import { examineAgents } from "./agents.ts";
import { examineGit, examineGitLocks, examineRepositories } from "./git.ts";
import { examineRuns, examineTemporaryFiles, examineWorktrees } from "./leftovers.ts";
import { examineConflicts, examineLetterCase, examineRecords } from "./records.ts";
import {
  examineAliases,
  examineCycles,
  examineMail,
  examinePlacement,
  examineReferences,
} from "./references.ts";
import { examineSandbox } from "./sandbox.ts";
import type { DeskSurvey, Finding } from "./survey.ts";

type Examination = (survey: DeskSurvey) => Finding[] | Promise<Finding[]>;

export const AREAS: Record<string, Examination[]> = {
  Git: [examineGit],
  Sandbox: [examineSandbox],
  Agents: [examineAgents],
  Desk: [
    examineRecords,
    examineReferences,
    examineCycles,
    examineLetterCase,
    examineAliases,
    examinePlacement,
    examineMail,
    examineConflicts,
    examineRepositories,
  ],
  Leftovers: [examineRuns, examineWorktrees, examineGitLocks, examineTemporaryFiles],
};

export async function examineAll(survey: DeskSurvey): Promise<(Finding & { area: string })[]> {
  const findings = [];
  for (const [area, examinations] of Object.entries(AREAS)) {
    for (const examine of examinations) {
      for (const finding of await examine(survey)) findings.push({ area, ...finding });
    }
  }
  return findings;
}
