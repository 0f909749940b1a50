import { indented, section, sections } from "../view/sections.ts";
import type { View } from "../view/view.ts";
import { CONCERN_KINDS, type Concern } from "./attention.ts";
import type { Overview, RunUnderWay } from "./overview.ts";

const SHOWN_OF_A_KIND = 10;
const LONGEST_REASON = 600;
const TASK_GROUPS = ["todo", "in_progress", "review", "done", "superseded", "rejected", "discarded"] as const;

const FIRST_STEPS = `Nothing here yet. In a Git repository, start with:
  deskmoot run "Fix the retry bug" --check "npm test"
To see which agents can work here:
  deskmoot doctor`;

export function overviewText({ attention, running, counts }: Overview, view: View): string {
  const isEmpty = attention.length === 0 && counts.runs === 0 && Object.keys(counts.tasks).length === 0;
  if (isEmpty) return FIRST_STEPS;

  const concerns = CONCERN_KINDS.flatMap((kind) => concernsText(attention, kind, view));
  return sections([
    section("Needs attention", concerns.join("\n"), view) || "Nothing needs attention.",
    section("Running", running.map((run) => runText(run, view)).join("\n"), view),
    countsText(counts),
  ]);
}

function concernsText(attention: Concern[], kind: Concern["kind"], view: View): string[] {
  const concerns = attention.filter((concern) => concern.kind === kind);
  const shown = concerns.slice(-SHOWN_OF_A_KIND).map((concern) => concernText(concern, view));
  const hidden = concerns.length - shown.length;
  return hidden > 0 ? [...shown, view.dim(`and ${hidden} more ${kind}: deskmoot status --json`)] : shown;
}

function concernText({ kind, subject, title, reason, next }: Concern, view: View): string {
  const paint = { ready: view.green, failed: view.red, unreadable: view.red }[kind as string] ?? view.yellow;
  const label = kind === "ready" ? "ready to land" : kind;
  const heading = [paint(label), subject, title && view.oneLine(title, 72)].filter(Boolean).join("  ");
  const details = [reason && view.oneLine(reason, LONGEST_REASON), view.cyan(next)];
  return `${heading}\n${indented(details.filter(Boolean).join("\n"))}`;
}

function runText(run: RunUnderWay, view: View): string {
  const age = view.duration(Date.now() - Date.parse(run.started_at));
  const steps = run.jobs.map(({ name, agent }) => view.oneLine(agent ? `${name} (${agent})` : name, 72));
  const details = run.elsewhere
    ? ["on another machine", view.cyan(`deskmoot job show ${run.run}`)]
    : [...steps, view.cyan(`deskmoot job logs ${run.run} --follow`)];
  return `${run.subject}  ${view.oneLine(run.title, 72)}  ${view.dim(`started ${age} ago`)}\n${indented(details.join("\n"))}`;
}

function countsText({ tasks, runs, projects }: Overview["counts"]): string {
  const groups = TASK_GROUPS.flatMap((group) =>
    tasks[group] ? `${tasks[group]} ${group.replace("_", " ")}` : [],
  );
  return `Tasks: ${groups.join(", ") || "none"}. Runs: ${runs}. Projects: ${projects}.`;
}
