import { short } from "../../../base/wording.ts";
import type { Flow } from "../../../engine/flow.ts";
import { readOptions, Script, scripted, unlessSuspended } from "../../../engine/flow.ts";
import type { ActionName, DoneJob, Job, JobSpec } from "../../../engine/records/job-schema.ts";
import type { Run } from "../../../engine/records/run.ts";
import { type WatchOptions, WatchOptionsSchema, type WatchStep } from "./schemas.ts";

/** What the watcher's runs for one task add up to. */
export interface WatchHistory {
  /** The comments, reviews, checks and commits that have had their answer. */
  causes: string[];
  /** The runs that `watch` has begun since a person last began or resumed one. They share the task's rounds. */
  runs: string[];
  /** The runs that took the place of one that asked for `--merge`, and carry that wish on. */
  merging?: string[] | undefined;
  /** The last head that the local branch agreed with. */
  head?: string | undefined;
  /** The run whose end is still to be told. */
  following?: string | undefined;
}

export interface News {
  /** `fault` is a look that failed. The next one tries again. */
  kind: string;
  message: string;
  root?: string;
}

export interface StepOutcome {
  news?: News;
  /** Absent where Git or the task shows that the step was taken, so that its records need not be kept. */
  change?(history: WatchHistory): WatchHistory;
}

type Step<Kind extends WatchStep["kind"]> = WatchStep & { kind: Kind };

const PURPOSES: Record<Step<"run">["purpose"], string> = {
  feedback: "The driver hears the feedback",
  verify: "The head is put to the gate",
  publish: "The approved work is pushed",
  merge: "GitHub is asked to merge",
};

const RESUMPTIONS = {
  expired: (runId: string): string => `Nobody answered ${runId}, so it sums up.`,
  interrupted: (runId: string): string => `${runId} was interrupted, and goes on.`,
  outage: (runId: string): string => `${runId} could not reach GitHub, and tries again.`,
};

/** Takes one step on a pull request. */
export const watchFlow: Flow = scripted((script) => ({
  outcome: "done",
  reason: takeStep(script).news?.message,
}));

/** What a run of this flow came to, replayed from its records. Undefined while a job is not done. */
export function outcomeOf(run: Run, jobs: Job[]): StepOutcome | undefined {
  const script = new Script(run, new Map(jobs.map((job) => [job.id, job])));
  const outcome = unlessSuspended(() => takeStep(script));
  return Array.isArray(outcome) ? undefined : outcome;
}

function takeStep(script: Script): StepOutcome {
  const { step, lastRun } = readOptions(script.run, WatchOptionsSchema);
  switch (step.kind) {
    case "run":
      return startRun(script, step, lastRun);
    case "resume":
      return resumeByComment(script, step, lastRun);
    case "expired":
    case "interrupted":
    case "outage":
      return resumeUnasked(script, step, lastRun);
    case "tell":
      return tellEnd(script, step);
    case "ended": {
      resultOf(script, "end-pull", { step });
      const message = step.state === "merged" ? "It was merged." : "It was closed without a merge.";
      return { news: { kind: step.state, message } };
    }
    case "fetch": {
      const { branch, commit } = resultOf(script, "follow-head", { from: step.from });
      const before = step.from ? ` What was proved of ${short(step.from)} no longer counts.` : "";
      return { news: { kind: "commits", message: `${branch} is now at ${short(commit)}.${before}` } };
    }
    case "review": {
      const { runId } = resultOf(script, "start-review", { reviewer: step.reviewer });
      const message = `${step.reviewer} reviews the head in ${runId}.`;
      return { news: { kind: "review", message, root: runId }, change: answering(step.causes) };
    }
    case "ready":
      resultOf(script, "note-ready", {});
      return { news: { kind: "ready", message: "Its checks are green." }, change: answering(step.causes) };
    case "ignore":
      return { news: { kind: "ignored", message: step.reason }, change: answering(step.causes) };
    case "stuck":
      reply(script, "Deskmoot waits for a person.", step.reason);
      return { news: { kind: "stuck", message: step.reason }, change: answering(step.causes) };
    case "reply":
      resultOf(script, "reply", { reply: step.reply });
      return { change: answering(step.causes) };
    case "agree":
      return { change: (history) => ({ ...history, head: step.head }) };
  }
}

function startRun(script: Script, step: Step<"run">, lastRun: WatchOptions["lastRun"]): StepOutcome {
  const { runId } = resultOf(script, "start-run", { step });
  return {
    news: { kind: step.purpose, message: `${PURPOSES[step.purpose]} in ${runId}.`, root: runId },
    change: ({ causes, runs, merging = [], head }) => ({
      causes: [...causes, ...step.causes],
      runs: lastRun && runs.includes(lastRun.id) ? [...runs, runId] : [runId],
      merging: step.merge ? [...merging.filter((id) => id === lastRun?.id), runId] : undefined,
      head,
      following: runId,
    }),
  };
}

/** Whether the run goes on or not, the comment is spent. */
function resumeByComment(
  script: Script,
  step: Step<"resume">,
  lastRun: WatchOptions["lastRun"],
): StepOutcome {
  const { cause, author, wish } = step.comment;
  const result = resultOf(script, "resume-run", { step, lastRun });
  if ("refused" in result) {
    reply(script, "Deskmoot did not resume.", result.refused);
    const message = `${author} asked to resume. ${result.refused}`;
    return { news: { kind: "refused", message }, change: answering([cause]) };
  }

  const { runId, effect } = result;
  const message =
    effect === "rounds"
      ? `${author} granted the task's rounds anew.`
      : `${author} ${wish.verb === "abort" ? "aborted" : "resumed"} ${runId}.`;
  reply(script, message);

  const more = { none: {}, rounds: { runs: [] }, reopened: { runs: [], following: runId } }[effect];
  return { news: { kind: "resumed", message, root: runId }, change: answering([cause], more) };
}

function resumeUnasked(
  script: Script,
  step: Step<keyof typeof RESUMPTIONS>,
  lastRun: WatchOptions["lastRun"],
): StepOutcome {
  const result = resultOf(script, "resume-run", { step, lastRun });
  const news =
    "refused" in result
      ? { kind: "fault", message: [result.refused, result.hint].filter(Boolean).join(" ") }
      : { kind: "resumed", message: RESUMPTIONS[step.kind](step.runId), root: step.runId };
  return { news, change: step.kind === "outage" ? answering([`outage ${step.runId}`]) : undefined };
}

function tellEnd(script: Script, { runId, outcome, reason, command }: Step<"tell">): StepOutcome {
  if (command) reply(script, `Run ${runId} has ${outcome}. To go on, comment \`${command}\`.`, reason);

  const message = `${runId}: ${outcome}. ${reason}`.trim();
  return {
    news: { kind: outcome === "merged" ? "merged" : "ended", message, root: runId },
    change: answering([], { following: undefined }),
  };
}

function answering(causes: string[], more: Partial<WatchHistory> = {}): StepOutcome["change"] {
  return (history) => ({ ...history, ...more, causes: [...history.causes, ...causes] });
}

function reply(script: Script, sentence: string, quote?: string): void {
  resultOf(script, "reply", { reply: { sentence, quote } });
}

/** A step has at most one job of each action. */
function resultOf<Name extends ActionName>(
  script: Script,
  action: Name,
  fields: Omit<JobSpec<Name>, "key" | "name" | "action">,
): DoneJob<Name>["result"] {
  const spec = { key: action, name: action, action, ...fields } as { action: Name } & JobSpec<Name>;
  return script.job<Name>(spec).result as DoneJob<Name>["result"];
}
