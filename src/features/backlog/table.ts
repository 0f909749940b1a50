import { groupBy } from "../../base/collections.ts";
import { shellWord } from "../../base/shell-word.ts";
import type { View } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { describeCost } from "../../engine/records/usage.ts";
import { closingRows } from "../tasks/flow/closing-notes.ts";
import type { BacklogRow } from "./report.ts";

const WHY_WIDTH = 200;

/** What needs a person comes last, where a terminal leaves it in sight. */
const ORDER = ["merged", "ready", "running", "waiting", "interrupted", "paused", "failed"];

export function backlogTable(tasks: BacklogRow[], view: View): string {
  if (tasks.length === 0) return "No task is open.";

  const rows = tasks.toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome));
  const cells = rows.map((row) => [
    view.oneLine(row.task ?? ""),
    paintOf(row, view)(wordOf(row)),
    row.usage.cost_usd === undefined ? "-" : (describeCost(row.usage) ?? ""),
    view.oneLine(whyOf(row), WHY_WIDTH),
  ]);
  const heading = ["task", "outcome", "cost", "why"].map(view.dim);
  const next = nextSteps(rows, view).map((step) => step.map(view.hint));

  const sections = [
    ...rows.map((row) => notesOf(row, view)),
    view.columns([heading, ...cells]),
    [totals(rows), rows[0]?.backlog?.reason].filter(Boolean).join("\n"),
    next.length > 0 && `${view.bold("next:")}\n${view.columns(next, { indent: "  " })}`,
  ];
  return sections.filter(Boolean).join("\n\n");
}

function notesOf(row: BacklogRow, view: View): string {
  const lines = closingRows(row, view);
  if (lines.length === 0) return "";
  return `${view.bold(view.oneLine(row.task ?? ""))}\n${view.columns(lines, { indent: "  " })}`;
}

function wordOf({ outcome }: BacklogRow): string {
  return outcome === "merged" ? "landed" : outcome;
}

function paintOf({ outcome }: BacklogRow, view: View): (text: string) => string {
  if (outcome === "merged" || outcome === "ready") return view.green;
  return outcome === "failed" ? view.red : view.yellow;
}

function whyOf({ landed, target, reason }: BacklogRow): string {
  return landed ? `on ${target} as ${short(landed)}` : (reason ?? "");
}

function totals(rows: BacklogRow[]): string {
  const counts = [...groupBy(rows, wordOf)].map(([kind, ofKind]) => `${ofKind.length} ${kind}`);
  return [counts.join(", "), describeCost(rows[0]?.backlog?.usage ?? {})].filter(Boolean).join(" · ");
}

function nextSteps(rows: BacklogRow[], view: View): string[][] {
  const { root, outcome, base, integration, hint: ofAll } = rows[0]?.backlog ?? {};
  if (outcome === "running")
    return [
      ["follow it", "deskmoot status"],
      ["stop it", `deskmoot job cancel ${root}`],
    ];

  const steps = rows.flatMap(({ task = "", outcome, hint }) =>
    hint && outcome !== "interrupted" && !(ofAll && hint.startsWith(ofAll))
      ? hint.split("\n").map((line, index) => [index === 0 ? view.oneLine(task) : "", line])
      : [],
  );
  if (ofAll) steps.push(...ofAll.split("\n").map((line, index) => [index === 0 ? "go on" : "", line]));

  if (!integration) return steps;

  const hasLanded = rows.some(({ landed, target }) => landed && target === integration);
  const hasRest = rows.some((row) => (hasLanded ? !row.landed : row.outcome === "waiting"));
  if (hasRest && !ofAll) {
    const command = `deskmoot run --ready --merge --base ${integration} --repo ${rows[0]?.project}`;
    steps.push(["add the rest", command]);
  }
  if (hasLanded) steps.push(["merge it", `git switch ${shellWord(base ?? "")} && git merge ${integration}`]);
  return steps;
}
