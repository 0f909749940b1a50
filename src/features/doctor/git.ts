import { gitVersion, isTooOld } from "../../git/git.ts";
import { OLDEST_VERSION } from "../../git/process.ts";
import { type Finding, fault, ok } from "./finding.ts";

export async function examineGit(): Promise<Finding[]> {
  const version = await gitVersion();
  const remedy = `Install Git ${OLDEST_VERSION} or later.`;
  if (version === undefined) return [fault("Git is not installed, or is not on PATH.", remedy)];
  return [isTooOld(version) ? fault(`Git ${version} is too old.`, remedy) : ok(`Git ${version}`)];
}
