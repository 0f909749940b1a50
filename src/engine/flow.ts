import * as v from "valibot";
import { Refusal } from "../base/refusal.ts";
import { describeObjection, mainObjection } from "../base/schema.ts";
import type { TaskChange } from "../desk/tasks/changes.ts";
import { isOver, jobId } from "./records/job.ts";
import type { ActionName, DoneJob, Job, JobSpec } from "./records/job-schema.ts";
import type { End, Run, RunEvent, RunSpec, Verb } from "./records/run.ts";

/** Each step can be applied twice without harm, and they are applied in order. */
export type Step = { add: JobSpec } | { task: TaskChange } | { event: RunEvent } | { end: End };

/**
 * A policy that says what comes next. It is pure: the same records give the same steps, so any runner
 * can take a run over at any point. No steps means "wait for the jobs under way".
 */
export interface Flow {
  (run: Run, jobs: ReadonlyMap<string, Job>): Step[];
  /** Its graph is fixed, so it is asked only at the start and when no job can run. */
  settles?: boolean;
  /** Whether the run will start an agent, or code that one wrote. Without this, it will. */
  needsSandbox?(run: RunSpec): boolean;
}

/** How many jobs of one run are at work at once, unless `--jobs` says. */
export const DEFAULT_PARALLEL = 4;

/** A run's options, in the shape that its flow gave them. */
export function readOptions<Options>(run: Run, schema: v.GenericSchema<unknown, Options>): Options {
  const parsed = v.safeParse(schema, run.options);
  if (parsed.success) return parsed.output;

  const reason = describeObjection(mainObjection(parsed.issues));
  throw new Refusal("invalid-record", `The options of run ${run.id} are damaged. ${reason}`, {
    hint: `Restore jobs/${run.id}.yaml of the Desk from Git: deskmoot log ${run.id}`,
  });
}

/** Thrown where a script has caught up with the records. */
class Suspension {
  constructor(readonly steps: Step[]) {}
}

/**
 * Lets a flow be written as a plain script: run this, and if it says so, run that. The script is replayed from
 * its start at every event. Jobs that are done answer at once, and the first that is not suspends it.
 */
export function scripted(steps: (script: Script) => End): Flow {
  return (run, jobs) => {
    const script = new Script(run, jobs);
    return unlessSuspended(() => script.finish(steps(script)));
  };
}

/** What the replay gives, or else the steps that it waits for. */
export function unlessSuspended<T>(replay: () => T): T | Step[] {
  try {
    return replay();
  } catch (thrown) {
    if (thrown instanceof Suspension) return thrown.steps;
    throw thrown;
  }
}

/** One of several scripts that run side by side. */
export interface Lane<Value> {
  /** Begins the key of each of its jobs. */
  prefix: string;
  /** Has the last word on each job that it asks for. */
  adapt?(spec: JobSpec): JobSpec;
  steps(script: Script): Value;
}

/** A lane has come to its end, or to where a script of its own would have ended the run. */
export type LaneEnd<Value> = { value: Value; script: Script } | { stopped: End; failure?: Job["failure"] };

export class Script {
  private pending: Step[] = [];
  private readonly visited: Set<string>;
  private asked: number;
  private failed: Job | undefined;
  private inherited: string | undefined;

  constructor(
    readonly run: Run,
    private readonly jobs: ReadonlyMap<string, Job>,
    private readonly lane?: Omit<Lane<unknown>, "steps"> & { parent: Script },
  ) {
    this.visited = lane?.parent.visited ?? new Set();
    this.asked = lane?.parent.asked ?? 0;
  }

  /** How often a person has resumed the script up to this point. In a job's key, it has that job run again. */
  get epoch(): number {
    return this.asked;
  }

  /** How the person last resumed it. */
  get lastVerb(): Verb | undefined {
    return this.lastAnswer?.verb;
  }

  private get question(): string {
    return `${this.lane?.prefix ?? ""}q${this.asked}`;
  }

  /** The questions of several lanes are put together, with spaces between their names. */
  private get lastAnswer(): NonNullable<Run["answers"]>[number] | undefined {
    return this.run.answers?.find(({ question }) => question.split(" ").includes(this.question));
  }

  /** Whether this run takes a step that came with that version of the flows. */
  since(version: number): boolean {
    return (this.run.flow_version ?? 1) >= version;
  }

  /** Whether a job of that key is on record. It tells a replay which way an earlier one went. */
  has(key: string): boolean {
    return this.jobs.has(jobId(this.run.id, (this.lane?.prefix ?? "") + key));
  }

  /** Steps apply in order, so a change is dropped as applied once the job or question after it is on record. */
  record(change: TaskChange): void {
    if (!this.lane) this.pending.push({ task: change });
  }

  job<Name extends ActionName>(spec: { action: Name } & JobSpec<NoInfer<Name>>): DoneJob<Name> {
    return this.all<Name>([spec])[0] as DoneJob<Name>;
  }

  /** Runs the jobs side by side. If one fails, the run fails once the others have ended. */
  all<Name extends ActionName>(given: ({ action: Name } & JobSpec<NoInfer<Name>>)[]): DoneJob<Name>[] {
    const specs = (given as JobSpec[]).map((spec) => this.asStored(spec));
    const found = specs.map(({ key }) => this.jobs.get(jobId(this.run.id, key)));
    if (specs.some(({ key }, index) => found[index] && !this.visited.has(key))) this.dropPending();
    for (const { key } of specs) this.visited.add(key);

    const missing = specs.filter((_, index) => !found[index]);
    if (missing.length > 0) throw new Suspension([...this.pending, ...missing.map((add) => ({ add }))]);

    const jobs = found as Job[];
    if (!jobs.every(isOver)) throw new Suspension([]);

    const failed = jobs.find(({ state }) => state !== "done");
    this.failed = failed;
    if (failed) throw new Suspension(this.finish(this.failure(failed)));
    // The run's plan has held each to the schemas of its action.
    return jobs as DoneJob<Name>[];
  }

  private asStored(spec: JobSpec): JobSpec {
    const { lane, inherited } = this;
    if (lane) return { ...(lane.adapt?.(spec) ?? spec), key: lane.prefix + spec.key };
    if (inherited === undefined || spec.place?.kind === "branch") return spec;

    const key = inherited + spec.key;
    return this.jobs.get(jobId(this.run.id, key))?.state === "done" ? { ...spec, key } : spec;
  }

  private dropPending(): void {
    this.pending = [];
    this.lane?.parent.dropPending();
  }

  /**
   * Runs scripts side by side, each at its own pace, and gives how they ended once all have. A failed job or a
   * question stops only its own lane. No lane changes the task.
   */
  sideBySide<Value>(lanes: Lane<Value>[]): LaneEnd<Value>[] {
    const replays = lanes.map((lane): LaneEnd<Value> | Step[] => {
      const script = new Script(this.run, this.jobs, { ...lane, parent: this });
      const replay = unlessSuspended(() => ({ value: lane.steps(script), script }));
      const last = Array.isArray(replay) ? replay.at(-1) : undefined;
      return last && "end" in last ? { stopped: last.end, failure: script.failed?.failure } : replay;
    });

    const waiting = replays.filter((replay) => Array.isArray(replay));
    if (waiting.length > 0) throw new Suspension([...this.pending, ...waiting.flat()]);
    return replays as LaneEnd<Value>[];
  }

  /** Goes on from where a lane ended. What that found out about a commit is not run again. */
  continueFrom(script: Script): void {
    this.inherited = script.lane?.prefix;
    this.asked = script.asked;
  }

  /** Hands over to a policy that plans jobs of its own, such as a tree, until it has an outcome. */
  follow<Outcome>(
    policy: (run: Run, jobs: ReadonlyMap<string, Job>) => { steps: Step[] } | { outcome: Outcome },
  ): Outcome {
    // Any job that the script has not come to is the policy's, or later still.
    if (this.jobs.size > this.visited.size) this.pending = [];

    const growth = policy(this.run, this.jobs);
    if ("steps" in growth) throw new Suspension([...this.pending, ...growth.steps]);
    return growth.outcome;
  }

  /** Ends the run until a person resumes it, and then gives what they said, which may be nothing. */
  ask(end: End): string {
    this.asked++;
    const { question, lastAnswer: answer } = this;
    if (!answer) throw new Suspension(this.finish({ ...end, question }));

    this.pending = [];
    return answer.text;
  }

  finish(end: End): Step[] {
    return [...this.pending, { end }];
  }

  private failure({ id, failure }: Job): End {
    const resume = `deskmoot resume ${this.run.id}`;
    if (!failure) return { outcome: "failed", reason: `Job ${id} was cancelled.`, hint: resume };

    const { hint = resume } = failure;
    // Either command takes the task over, which leaves this run nothing to resume.
    const startsAnother = /^(.* && )?deskmoot (run --task|task land|task revert) /.test(hint);
    const steps = [
      hint,
      !hint.includes(resume) && !startsAnother && `Then: ${resume}`,
      failure.kind === "setup" && otherCommandsHint(this.run, "--setup"),
    ];
    return { outcome: "failed", reason: failure.message, hint: steps.filter(Boolean).join("\n") };
  }
}

/** `resume` keeps the commands that a run began with, so other ones take a new run. */
export function otherCommandsHint({ project, task }: Run, flags: string): string {
  return task
    ? `Or add another ${flags} to: deskmoot run --task ${project}/${task}`
    : `Or start again with another ${flags}.`;
}
