import { unlessRefused } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { combineGrants } from "../../desk/sandbox-settings.ts";
import { readSettings } from "../../desk/settings.ts";
import { isTurnedOffHere, turnedOffFile } from "../../process/sandbox/grants.ts";
import { findSandboxFault } from "../../process/sandbox/probe.ts";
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
import { type DeskSurvey, type Finding, fault, ok, warning } from "./survey.ts";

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

const UNCONFINED = "so jobs have all your rights";

async function examineSandbox({ desk, env, projects }: DeskSurvey): Promise<Finding[]> {
  if (!combineGrants([env.DESKMOOT_SANDBOX]))
    return [ok(`The sandbox is off by DESKMOOT_SANDBOX, ${UNCONFINED}.`)];
  if (!combineGrants([unlessRefused(() => readSettings(desk))?.sandbox])) {
    return [ok(`The sandbox is off in desk.yaml, ${UNCONFINED}.`)];
  }

  const found = await findSandboxFault(env);
  if (isTurnedOffHere(env)) {
    const turnOn = commandLine("rm", turnedOffFile(env));
    const message = `The sandbox is off on this machine, ${UNCONFINED}.`;
    return found
      ? [warning(`${message} ${found.message}`, `${found.remedy}\nThen: ${turnOn}`)]
      : [warning(`${message} One can start now.`, turnOn)];
  }

  const exempt = projects.rows.filter(({ sandbox }) => !combineGrants([sandbox]));
  return [
    found ? fault(found.message, found.remedy) : ok("The sandbox works: a write outside it failed."),
    ...exempt.map(({ project }) => ok(`It is off in the project.yaml of ${project}, ${UNCONFINED} there.`)),
  ];
}
