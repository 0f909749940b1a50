import { unlessRefused } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { combineGrants } from "../../desk/sandbox-settings.ts";
import { readSettings } from "../../desk/settings.ts";
import { isTurnedOffHere, turnedOffFile } from "../../process/sandbox/grants.ts";
import { findSandboxFault } from "../../process/sandbox/probe.ts";
import { type DeskSurvey, type Finding, fault, ok, warning } from "./survey.ts";

const UNCONFINED = "so jobs have all your rights";

export async function examineSandbox({ desk, env, projects }: DeskSurvey): Promise<Finding[]> {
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
