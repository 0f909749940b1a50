import type { View } from "../../base/view.ts";
import { indented, section, sections } from "../../base/view.ts";
import { CONCERN_KINDS, type Concern } from "./attention.ts";
import type { Overview, RunUnderWay } from "./overview.ts";
import { taskCells } from "./records-text.ts";
import type { TaskSummary } from "./task-summary.ts";

const SHOWN_OF_A_KIND = 10;
const LONGEST_REASON = 600;
const TASK_GROUPS = ["todo", "in_progress", "review", "done", "superseded", "rejected", "discarded"] as const;

const LABELS: Partial<Record<Concern["kind"], string>> = {
  ready: "ready to land",
  unmerged: "to merge",
  shut: "gate shut",
  review: "in review",
  "seat-blocked": "seat blocked",
  "seat-unverified": "seat unverified",
  "mail-waiting": "mail waiting",
  owed: "result owed",
};

/** What needs attention and what is running: the start of every view. */
export function leadText(
  { attention, running }: Pick<Overview, "attention" | "running">,
  view: View,
  all = false,
): string {
  const listed = (concerns: Concern[]): string =>
    CONCERN_KINDS.flatMap((kind) => {
      const ofKind = concerns.filter((concern) => concern.kind === kind);
      return shortList(ofKind, (concern) => concernText(concern, view), {
        noun: LABELS[kind] ?? kind,
        all,
        view,
      });
    }).join("\n");

  return sections([
    section("Needs attention", listed(attention.filter(({ backlog }) => !backlog)), view) ||
      "Nothing needs attention.",
    section("Running", running.map((run) => runText(run, view)).join("\n"), view),
    section("Backlog", listed(attention.filter(({ backlog }) => backlog)), view),
  ]);
}

export function overviewText(overview: Overview, view: View, all: boolean): string {
  const listed = (heading: string, tasks: TaskSummary[]): string => {
    const lines = shortList(tasks, (task) => taskText(task, view), {
      noun: heading.toLowerCase(),
      all,
      view,
    });
    return section(heading, lines.join("\n"), view);
  };
  return sections([
    leadText(overview, view, all),
    listed("In flight", overview.in_flight),
    listed("Ready to start", overview.ready),
  ]);
}

function shortList<Item>(
  items: Item[],
  show: (item: Item) => string,
  { noun, all, view }: { noun: string; all: boolean; view: View },
): string[] {
  const shown = (all ? items : items.slice(-SHOWN_OF_A_KIND)).map(show);
  const hidden = items.length - shown.length;
  return hidden > 0
    ? [...shown, view.dim(view.hint(`and ${hidden} more ${noun}: deskmoot status --all`))]
    : shown;
}

function taskText(task: TaskSummary, view: View): string {
  const heading = taskCells(task, view).filter(Boolean).join("  ");
  return task.next ? `${heading}\n${indented(view.command(task.next.command))}` : heading;
}

function concernText({ kind, subject, title, reason, next }: Concern, view: View): string {
  const paint = { ready: view.green, failed: view.red, unreadable: view.red }[kind as string] ?? view.yellow;
  const label = LABELS[kind] ?? kind;
  const heading = [paint(label), subject, title && view.oneLine(title, 72)].filter(Boolean).join("  ");
  const details = [reason && view.oneLine(reason, LONGEST_REASON), view.command(next)];
  return `${heading}\n${indented(details.filter(Boolean).join("\n"))}`;
}

function runText(run: RunUnderWay, view: View): string {
  const age = view.duration(Date.now() - Date.parse(run.started_at));
  const steps = run.jobs.flatMap(({ name, agent, waiting }) => [
    view.oneLine(agent ? `${name} (${agent})` : name, 72),
    ...(waiting ? [view.dim(view.oneLine(waiting, 140))] : []),
  ]);
  const details = run.elsewhere
    ? ["on another machine", view.command(`deskmoot job show ${run.run}`)]
    : [...steps, view.command(`deskmoot job logs ${run.run} --follow`)];
  return `${run.subject}  ${view.oneLine(run.title, 72)}  ${view.dim(`started ${age} ago`)}\n${indented(details.join("\n"))}`;
}

export function countsText({ tasks, runs, queued }: Overview["counts"]): string {
  const groups = TASK_GROUPS.flatMap((group) =>
    tasks[group] ? `${tasks[group]} ${group.replace("_", " ")}` : [],
  );
  const onBoard = queued ? ` (${queued} on the board: deskmoot board)` : "";
  return `Tasks: ${groups.join(", ") || "none"}. Runs: ${runs}${onBoard}.`;
}
