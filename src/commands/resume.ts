import { groupBy } from "../base/collections.ts";
import { UsageError } from "../base/refusal.ts";
import { sections } from "../base/view.ts";
import { onFleet } from "../engine/fleet.ts";
import type { Verb } from "../engine/records/run.ts";
import type { RunReport } from "../engine/report.ts";
import type { RunState } from "../engine/runs/control.ts";
import { sendOwedEvents } from "../engine/runs/notify.ts";
import { takeOverRun } from "../engine/runs/take-over.ts";
import type { BacklogRow } from "../features/backlog/report.ts";
import { backlogTable } from "../features/backlog/table.ts";
import { fullName, onlyRun, runNamed } from "../features/resume/find-run.ts";
import {
  type ResumedReport,
  type ResumeRequest,
  resumeInterrupted,
  resumeNamedRun,
} from "../features/resume/resume-run.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { detachField } from "./runs/fields.ts";
import { runSummary, runsExitStatus } from "./runs/summary.ts";
import { queueField } from "./shared-fields.ts";

/** The runs that each verb can mean when none is named. */
const APPLIES_TO = {
  retry: ["failed", "paused", "interrupted"],
  continue: ["paused", "interrupted"],
  abort: ["paused", "interrupted"],
  answer: ["paused"],
} satisfies Record<Verb, RunState[]>;

export default defineCommand({
  input: {
    run: field.optionalPositional(
      "A run, a job, a workflow's label or a task. In a task's worktree, the default is that task",
    ),
    verb: field.optionalPositional("retry, continue, abort or answer; it may be left out"),
    instructions: field.longText("The answer, or instructions for the next try", { positional: true }),
    maxCost: field.dollars("A new limit for the cost of the whole run"),
    detach: detachField,
    queue: queueField,
    takeOver: field.flag("Continue on this machine a run whose own machine is gone for good"),
  },
  details:
    "With no arguments, it finishes all work on this machine that was interrupted or killed. If you " +
    "give a verb but no run, it takes the only run that the verb fits. Use continue to approve a plan, " +
    "or answer to have it revised. In a paused workflow, continue approves the stages that wait for " +
    "you, and retry does not. If you abort a paused run in which an agent delegates, that agent gets " +
    "one last turn.",
  examples: [
    "deskmoot resume",
    'deskmoot resume run-4f1c2ab9 answer "Keep the old name"',
    "deskmoot resume run-4f1c2ab9 abort",
  ],
  run: ({ run, verb: word, instructions, maxCost, detach, takeOver, queue }, outer) =>
    onFleet(outer, queue, async (context): Promise<RunReport | ResumedReport[]> => {
      const desk = await context.desk({ orEmpty: true });
      await sendOwedEvents(context, desk);
      if (takeOver && (run === undefined || isVerb(run))) throw new UsageError("Name the run to take over.");

      const words = [run, word, instructions].filter((each) => each !== undefined);
      const typed = run === undefined || (isVerb(run) && !isVerb(word)) ? undefined : words.shift();
      const name = await fullName(desk, typed, context);
      if (name === undefined && run === undefined && maxCost === undefined) {
        return resumeInterrupted(context, desk, detach);
      }

      const request = { ...verbAndTextIn(words), maxCost, detach };
      const likelyVerb = request.verb ?? (maxCost === undefined ? "continue" : "retry");
      const named = name === undefined ? onlyRun(desk, APPLIES_TO[likelyVerb]) : runNamed(desk, name);
      return resumeNamedRun(
        context,
        desk,
        takeOver ? await takeOverRun(desk, named, context.env) : named,
        request,
      );
    }),
  text(output, view) {
    const reports = [output].flat();
    const summaries = reports.filter(isOwnRun).map((report) => runSummary(report, view));

    const rows: BacklogRow[] = reports.filter((report) => !isOwnRun(report));
    const byBacklog = groupBy(rows, ({ backlog }) => backlog?.root);
    const tables = [...byBacklog.values()].map((tasks) => backlogTable(tasks, view));
    return (
      sections([...summaries, ...tables]) ||
      view.hint("Nothing was interrupted. For paused and failed runs, see deskmoot status.")
    );
  },
  exitStatus: (output) => runsExitStatus([output].flat()),
});

function isOwnRun(report: ResumedReport): report is RunReport {
  return !("backlog" in report);
}

function isVerb(word: string | undefined): word is Verb {
  return word !== undefined && Object.hasOwn(APPLIES_TO, word);
}

function verbAndTextIn(words: string[]): Pick<ResumeRequest, "verb" | "text"> {
  const verb = isVerb(words[0]) ? words[0] : undefined;
  const [text, ...surplus] = words.slice(verb ? 1 : 0);
  if (surplus.length === 0) return { verb, text: text?.trim() ? text : undefined };

  const verbs = Object.keys(APPLIES_TO).join(", ");
  throw new UsageError(
    verb ? "The instructions are more than one argument." : `${text} is not one of the verbs ${verbs}.`,
    { hint: "Put the instructions in quotes." },
  );
}
