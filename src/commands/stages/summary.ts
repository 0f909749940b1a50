import type { StageStatus, WorkflowStatus } from "../../flows/stages/status.ts";
import { short } from "../../store/cut.ts";
import { describeUsage } from "../view/usage.ts";
import type { View } from "../view/view.ts";

export function workflowSummary(status: WorkflowStatus, view: View): string {
  const { label, state, stages, root, branch, commit, reason, hint } = status;
  const usage = describeUsage(status.usage);
  const totals = [
    ...(branch && commit ? [["branch", `${branch} at ${short(commit)}`]] : []),
    ...(usage ? [["usage", usage]] : []),
  ];

  const sections = [
    [view.bold(painted(state, view)), label, root && view.dim(root)].filter(Boolean).join("  "),
    view.columns(
      stages.map((stage) => stageRow(stage, view)),
      { indent: "  " },
    ),
    view.columns(totals),
    reason,
    hint && `${view.bold("next:")} ${hint.replaceAll("\n", "\n      ")}`,
  ];
  return sections.filter(Boolean).join("\n");
}

function stageRow({ name, state, job, decision }: StageStatus, view: View): string[] {
  return [view.oneLine(name), painted(state, view), view.dim(job ?? ""), decision?.replace("_", " ") ?? ""];
}

function painted(state: string, view: View): string {
  if (state === "done") return view.green(state);
  return state === "failed" || state === "cancelled" ? view.red(state) : view.yellow(state);
}
