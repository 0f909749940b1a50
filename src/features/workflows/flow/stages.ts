import { protectedAmong } from "../../../desk/gate/changed-paths.ts";
import type { Flow, Step } from "../../../engine/flow.ts";
import { jobId } from "../../../engine/records/job.ts";
import { isJobOf, type Job, jobsOf } from "../../../engine/records/job-schema.ts";
import type { End, Run, RunSpec } from "../../../engine/records/run.ts";
import { isActive } from "../../../engine/runner/run-plan.ts";
import { COST_REACHED } from "../../../engine/runs/cost-bound.ts";
import { describeLeftOut, leftOutBy } from "../../tasks/flow/closing-notes.ts";
import { type StagesOptions, stagesOptions, writesCode } from "./options.ts";
import { jobSpecs, plannedJobIds } from "./specs.ts";

const LISTED = 5;

/** Puts every stage on the graph at once, and says how it ended when nothing more can run. */
export const stages: Flow = Object.assign(advance, { settles: true, needsSandbox });

/** A command on no agent's code is the user's own. */
function needsSandbox({ options }: RunSpec): boolean {
  const { stages = [] } = options as Partial<StagesOptions>;
  return stages.some((stage) => stage.run === undefined || writesCode(stage));
}

function advance(run: Run, jobs: ReadonlyMap<string, Job>): Step[] {
  const options = stagesOptions(run);
  const all = plannedJobIds(run, options);
  const ofStages = all.slice(0, options.stages.length);
  // Where no stage has to write, a branch is made only once one has.
  const hasCode = options.stages.some(writesCode) || ofStages.some((id) => jobs.get(id)?.result?.commit);
  const ids = hasCode ? all : ofStages;
  const planned = ids.flatMap((id) => jobs.get(id) ?? []);
  if (planned.length < ids.length) {
    const missing = jobSpecs(run, options)
      .slice(0, ids.length)
      .filter(({ key }) => !jobs.has(jobId(run.id, key)));
    return missing.map((add) => ({ add }));
  }

  if (planned.some(isActive)) return [];
  return [
    {
      end: pauseOrFailureIn(run, planned) ??
        protectedPathsIn(run, planned, options.code?.protect) ?? {
          outcome: "done",
          reason: leftOutBy(planned).map(describeLeftOut).join("\n") || undefined,
        },
    },
  ];
}

/** A pause comes before a failure, which must not keep a person from approving what does not depend on it. */
function pauseOrFailureIn(run: Run, jobs: Job[]): End | undefined {
  const resume = `deskmoot resume ${run.workflow}`;
  const paused = jobs.filter(({ state }) => state === "paused");
  const failed = jobs.filter(({ state }) => state === "failed" || state === "cancelled");
  const broken = failed.filter(({ failure }) => failure?.kind !== COST_REACHED);
  const bound = failed.findLast(({ failure }) => failure?.kind === COST_REACHED)?.failure;
  const failures = [...listed(broken, describeFailure), ...(bound ? [bound.message] : [])];

  if (paused.length > 0) {
    const waits = listed(paused, ({ name }) => `Stage ${name} waits for your approval.`);
    return { outcome: "paused", reason: [...waits, ...failures].join("\n"), hint: resume };
  }
  if (broken.length === 0) return bound && { outcome: "failed", reason: bound.message, hint: bound.hint };

  const remedies = new Set(failed.slice(0, LISTED).flatMap(({ failure }) => failure?.hint ?? []));
  const again = `Run the workflow again to take up your edits, or retry it as it is: ${resume}`;
  return { outcome: "failed", reason: failures.join("\n"), hint: [...remedies, again].join("\n") };
}

/** The project's protected paths hold for the branch that a workflow delivers. */
function protectedPathsIn({ workflow }: Run, jobs: Job[], protect: string[] = []): End | undefined {
  const files = jobsOf("combine", jobs)[0]?.result?.delivery?.files ?? [];
  const paths = files.map(({ path }) => path);
  const touched = protectedAmong(paths, protect);
  if (touched.length === 0) return undefined;

  return {
    outcome: "failed",
    reason: `The stages changed protected paths: ${touched.join(", ")}.`,
    hint: `Edit the stage that did, or redo it: deskmoot workflow reset ${workflow} --from <stage>`,
  };
}

function describeFailure(job: Job): string {
  const { name, failure } = job;
  const subject = isJobOf("combine", job) ? "Combining the stages' code" : `Stage ${name}`;
  return failure ? `${subject} failed: ${failure.message}` : `${subject} was cancelled.`;
}

function listed(jobs: Job[], describe: (job: Job) => string): string[] {
  const rest = jobs.length > LISTED ? [`So it is with ${jobs.length - LISTED} more.`] : [];
  return [...jobs.slice(0, LISTED).map(describe), ...rest];
}
