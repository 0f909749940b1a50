import { Refusal } from "../../base/refusal.ts";
import { firstFew, short } from "../../base/wording.ts";
import { findJob, jobId } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import { tryGit } from "../../git/git.ts";
import type { Store } from "../../store/store.ts";
import type { Definition } from "./definition/schema.ts";
import { type PlannedStage, stagesOptions, UNSTARTED, withFollowers } from "./flow/options.ts";
import { keyStages } from "./keys.ts";
import type { WorkflowSetting } from "./setting.ts";

const JUDGING_TYPES = ["review", "test", "check"];

export interface Outdated {
  /** The stages whose verdict was on code that has changed since. They are redone, with all that follow. */
  verdicts: Set<string>;
  /** Done commands that are not repeated, since nothing says that doing so is harmless. */
  commands: string[];
}

/** What new commits in the checkout mean for the stages of the run that is continued. */
export async function findOutdated(
  desk: Store,
  earlier: Run,
  definition: Definition,
  setting: WorkflowSetting,
): Promise<Outdated | undefined> {
  const before = stagesOptions(earlier);
  // A reset says itself which stages stand.
  if (earlier.end?.question === UNSTARTED || earlier.site?.checkout !== setting.site?.checkout)
    return undefined;
  if (!before.start || !(await hasChanged(before.start, setting))) return undefined;

  const stages = keyStages(definition, before.stages, before.revision + 1);
  const jobs = new Map(stages.map(({ name, key }) => [name, findJob(desk, jobId(earlier.id, key))]));
  const isJudge = ({ type, run }: PlannedStage): boolean =>
    run === undefined
      ? type === "review"
      : JUDGING_TYPES.includes(type) || !!setting.checks?.includes(run.trim());

  // Code that was written after a verdict began at the commit that was judged, so the two still agree.
  const ledToCode = new Set<string>();
  for (const { name, from } of stages.toReversed()) {
    if (!ledToCode.has(name) && !jobs.get(name)?.result?.commit) continue;
    for (const source of from) if ("stage" in source) ledToCode.add(source.stage);
  }

  const onOldCode = stages.filter(({ name }) => isOnOldCode(jobs.get(name)));
  const verdicts = onOldCode.filter((stage) => isJudge(stage) && !ledToCode.has(stage.name)).map(nameOf);
  const commands = onOldCode.filter((stage) => stage.run !== undefined && !isJudge(stage)).map(nameOf);
  const outdated = { verdicts: new Set(verdicts), commands };

  const redone = withFollowers(stages, ({ name }) => outdated.verdicts.has(name));
  const repeated = commands.filter((name) => redone.has(name));
  if (repeated.length === 0) return outdated;

  const reset = `deskmoot workflow reset ${earlier.workflow}`;
  throw new Refusal(
    "outdated",
    `The code has changed since ${firstFew(verdicts)} judged ${short(before.start)}, and judging it again would repeat ${firstFew(repeated)}.`,
    {
      hint: `To repeat that: ${reset} --from ${verdicts[0]}\nTo keep what is done, give --from the first stage that is not.`,
    },
  );
}

function nameOf({ name }: PlannedStage): string {
  return name;
}

async function hasChanged(since: string, { site, start }: WorkflowSetting): Promise<boolean> {
  if (!site || !start || start === since) return false;
  return (await tryGit(site.repository, ["diff-tree", "--quiet", "-r", since, start, "--"])).status !== 0;
}

/** It worked on the checkout's code and not on a stage's, or would do so again at its next attempt. */
function isOnOldCode(job: Job | undefined): boolean {
  if (job?.state === "done") return !job.result?.commit;
  return job?.code !== undefined && job.place?.kind === "commit" && !job.place.inherited;
}
