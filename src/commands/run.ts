import { UsageError } from "../base/refusal.ts";
import { nextLine, type View } from "../base/view.ts";
import type { Context } from "../engine/context.ts";
import { onFleet } from "../engine/fleet.ts";
import { requireFilledIn } from "../engine/given-text.ts";
import { openProject } from "../engine/projects/projects.ts";
import type { RunReport } from "../engine/report.ts";
import { labelOfCall } from "../engine/runs/label.ts";
import type { BacklogRow } from "../features/backlog/report.ts";
import { backlogTable } from "../features/backlog/table.ts";
import { startTaskRun } from "../features/run/start.ts";
import { steerTask } from "../features/run/steer.ts";
import { MOST_CANDIDATES } from "../features/tasks/flow/candidates.ts";
import { policyFlags, withStartingFolder } from "../features/tasks/policy-flags.ts";
import { defineCommand } from "./call/command.ts";
import { field, flagName, type InputOf } from "./call/fields.ts";
import { workflowField } from "./call/label.ts";
import {
  attachField,
  detachField,
  maxCostField,
  policyFields,
  repoField,
  requestField,
} from "./runs/fields.ts";
import { runSummary, runsExitStatus } from "./runs/summary.ts";
import { queueField } from "./shared-fields.ts";

const input = {
  goal: requestField("What to do; with --task, feedback on the work, also while it is under way"),
  task: field.taskOption("Go on with this task"),
  plan: field.flag("Have a plan written first, and pause until you approve it"),
  attach: attachField,
  ready: field.flag("Run every ready task of the project, in dependency order"),
  jobs: field.integer("With --ready, the most tasks that run at once; 4 by default", { min: 1 }),
  watch: field.flag("With --ready, go on taking up tasks as they become ready"),
  doneWhen: field.list("A criterion that the reviewer holds a new goal to", { placeholder: "TEXT" }),
  agent: field.list(
    "The agent that does the work; by default the first in models.yaml. Name several, and each makes a candidate",
    {
      placeholder: "NAME",
    },
  ),
  candidates: field.integer("Have this many agents work on it at once, and keep the best", {
    min: 1,
    max: MOST_CANDIDATES,
  }),
  ...policyFields,
  maxCost: maxCostField,
  merge: field.flag("Land the work once it has passed"),
  noMerge: field.flag("With --task, take back an earlier --merge"),
  detach: detachField,
  queue: queueField,
  workflow: workflowField,
  repo: repoField,
};

type Input = InputOf<typeof input>;

const FOR_STEERING = ["goal", "task", "attach", "repo", "detach", "queue"];

export default defineCommand({
  input,
  details:
    "An agent works in a worktree of its own. Deskmoot commits, runs the checks on that commit and has another agent review it, for up to --rounds rounds. An option replaces the project's setting, and later runs of the task keep it. With --ready and no --merge, the tasks land on a new integration branch. If the task is running, --task passes your feedback or attachment to its agent and returns at once.",
  examples: [
    'deskmoot run "Fix the retry bug" --check "npm test"',
    "deskmoot run --goal-file issue.md --agent codex --reviewer claude --merge",
    'deskmoot run --task shop/fix-the-retry-bug-4f1c2a "Also log each retry"',
    'deskmoot run "Match this design" --attach design.png --plan',
    'deskmoot run "Speed up the search" --agent claude --agent codex',
    "deskmoot run --ready --jobs 4 --merge",
  ],
  run: (given, context) => onFleet(context, given.queue, (within) => runGiven(given, within)),
  text: (output, view) =>
    Array.isArray(output)
      ? backlogTable(output, view)
      : (output.steered ? steeredSummary : runSummary)(output, view),
  exitStatus: (output) => runsExitStatus([output].flat()),
});

async function runGiven(given: Input, context: Context): Promise<RunReport | BacklogRow[]> {
  if (given.merge && given.noMerge) throw new UsageError("Give --merge or --no-merge, not both.");
  const { agent: agents, candidates = agents.length } = given;
  const hasRivals = Math.max(candidates, agents.length) > 1;
  if (given.ready && hasRivals) {
    throw new UsageError("Several candidates are for one task, so --ready takes one --agent at most.", {
      hint: "deskmoot run --task <project>/<task> --candidates N",
    });
  }
  if (given.ready) return runReady(given, context);
  if (given.watch || given.jobs !== undefined) {
    throw new UsageError("--jobs and --watch are for a backlog.", { hint: "Add --ready." });
  }
  if (given.goal === undefined && !given.task) {
    throw new UsageError("Give a goal, a task with --task, or --ready.", {
      hint: 'deskmoot run "Fix the retry bug"',
    });
  }
  for (const text of [given.goal, ...given.check, ...given.setup]) requireFilledIn(text);

  const { task, goal: text, attach, repo } = given;
  const steered =
    task && (await steerTask(context, { task, text, attach, repo, startFlags: startFlagsIn(given) }));
  if (steered) return steered;
  if (!hasRivals) return startTaskRun(context, { ...given, agent: agents[0] });

  const { startCandidates } = await import("../features/candidates/start.ts");
  return startCandidates(context, { ...given, agent: undefined }, { agents, count: candidates });
}

function startFlagsIn(given: Input): string[] {
  return Object.entries(given)
    .filter(
      ([key, value]) =>
        !FOR_STEERING.includes(key) && [value].flat().some((each) => each !== undefined && each !== false),
    )
    .map(([key]) => `--${flagName(key)}`);
}

function steeredSummary({ project, task, outcome, hint }: RunReport, view: View): string {
  const when = outcome === "running" ? "Its driver hears this" : "Once it is resumed, its driver hears this";
  return [
    `${view.bold(view.green("steered"))}  ${project}/${task}`,
    `${when} before the work is ready or lands, and the reviewer is told too.`,
    nextLine(hint, view),
  ].join("\n");
}

async function runReady(given: Input, context: Context): Promise<BacklogRow[]> {
  if (given.plan || given.attach.length > 0) {
    throw new UsageError("--plan and --attach are for one task, so they do not go with --ready.", {
      hint: "Give them to that task: deskmoot run --task <project>/<task>",
    });
  }
  if (given.goal !== undefined || given.task || given.doneWhen.length > 0) {
    throw new UsageError("--ready runs the tasks on file, so it takes no goal, --task or --done-when.", {
      hint: "Add the task first: deskmoot task add",
    });
  }
  const desk = await context.desk({ create: true });
  const workflow = labelOfCall(desk, given.workflow, context);
  const open = await openProject(desk, given.repo, context);

  const { runBacklog } = await import("../features/backlog/start.ts");
  const own = policyFlags({ ...given, agent: given.agent[0] });
  const flags = await withStartingFolder(own, open, { ...context, repo: given.repo });
  return runBacklog(context, desk, { ...given, open, workflow, flags });
}
