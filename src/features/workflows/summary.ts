import type { View } from "../../base/view.ts";
import { nextLine, paintState } from "../../base/view.ts";
import { short } from "../../base/wording.ts";
import { describeUsage } from "../../engine/records/usage-text.ts";
import type { StageStatus, WorkflowStatus } from "./status.ts";

export function workflowSummary(status: WorkflowStatus, view: View): string {
  const { label, state, stages, root, branch, commit, reason, hint } = status;
  const usage = describeUsage(status.usage);
  const totals = [
    ...(branch && commit ? [["branch", `${branch} at ${short(commit)}`]] : []),
    ...(usage ? [["usage", usage]] : []),
  ];

  const sections = [
    [view.bold(paintState(state, view)), label, root && view.dim(root)].filter(Boolean).join("  "),
    view.columns(
      stages.map((stage) => stageRow(stage, view)),
      { indent: "  " },
    ),
    view.columns(totals),
    reason,
    nextLine(hint, view),
  ];
  return sections.filter(Boolean).join("\n");
}

function stageRow({ name, state, job, decision }: StageStatus, view: View): string[] {
  return [
    view.oneLine(name),
    paintState(state, view),
    view.dim(job ?? ""),
    decision?.replace("_", " ") ?? "",
  ];
}
