import { describeFindings } from "../../agents/result.ts";
import { indented, labelled, nextLine, type View } from "../../base/view.ts";
import { plural, short } from "../../base/wording.ts";
import { describeEvidence } from "../../desk/tasks/evidence.ts";
import { describeUsage } from "../../engine/records/usage.ts";
import type { RunReport } from "../../engine/report.ts";
import type { BacklogRow } from "../../features/backlog/report.ts";
import { backlogTable } from "../../features/backlog/table.ts";
import { candidatesTable } from "../../features/candidates/report.ts";
import { describePlan } from "../../features/tasks/flow/brief.ts";
import { closingRows, describeLargeFile } from "../../features/tasks/flow/closing-notes.ts";
import { EXIT } from "../call/command.ts";

const LISTED_FILES = 12;
const SUMMARY_WIDTH = 1000;

type Ending = Pick<BacklogRow, "outcome" | "backlog"> & Pick<RunReport, "decision" | "reviewed" | "tasks">;

export function runExitStatus({ outcome, decision, reviewed, tasks, backlog }: Ending): number {
  if (tasks) return runsExitStatus([{ outcome }, ...tasks]);
  if (backlog) return runsExitStatus([{ outcome }, backlog]);
  if (outcome === "failed" || (reviewed && decision === "changes_requested")) return EXIT.failed;
  if (outcome === "paused") return EXIT.paused;
  return outcome === "interrupted" ? EXIT.interrupted : EXIT.done;
}

/** The gravest of several. */
export function runsExitStatus(reports: Ending[]): number {
  const statuses = reports.map(runExitStatus);
  return (
    [EXIT.interrupted, EXIT.failed, EXIT.paused].find((status) => statuses.includes(status)) ?? EXIT.done
  );
}

export function runSummary(report: RunReport, view: View): string {
  if (report.tasks) return backlogTable(report.tasks, view);

  const { outcome, reason, hint, project, task } = report;
  const paint =
    outcome === "failed" ? view.red : runExitStatus(report) === EXIT.done ? view.green : view.yellow;
  const subject = task ? `${project}/${task}` : report.root;

  // Each flow's function gives no rows for the report of another flow.
  const sections = [
    `${view.bold(paint(outcome))}  ${subject}  ${view.dim(view.oneLine(report.title))}`,
    reason,
    report.plan?.approved === false && `\n${indented(describePlan(report.plan))}\n`,
    view.columns(
      [treeRows, deliveryRows, closingRows, effortRows].flatMap((rows) => rows(report, view)),
      { indent: "  " },
    ),
    candidatesTable(report, view),
    report.answer && `\n${report.answer}`,
    nextLine(hint, view),
  ];
  return sections.filter(Boolean).join("\n");
}

function treeRows(
  { reviewed, decision, summary, findings = [], answer, branch }: RunReport,
  view: View,
): string[][] {
  const change = reviewed && `${reviewed.description} (${short(reviewed.base)}..${short(reviewed.commit)})`;
  const said = [decision?.replace("_", " "), summary && view.oneLine(summary, SUMMARY_WIDTH)].filter(Boolean);
  if (answer) return [];

  return [
    ...labelled("reviewed", change ? [change] : []),
    ...labelled(branch ? "result" : "verdict", said.length > 0 ? [said.join(": ")] : []),
    ...labelled("findings", describeFindings(findings)),
  ];
}

function deliveryRows(report: RunReport, view: View): string[][] {
  const { branch, commit, worktree, landed, accepted, files = [], checks = [], reviews = [] } = report;
  if (!branch) return [];

  const verdicts = reviews.map(({ reviewer, decision, rationale, own_work }) => {
    const by = own_work ? `a fresh session of ${reviewer}` : reviewer;
    return `${decision} by ${by}: ${view.oneLine(rationale, 200)}`;
  });
  const proof = checks.map(({ command, exit_status, log }) => {
    const line = `${view.oneLine(command)} exited ${exit_status}`;
    return exit_status === 0 ? line : `${line}, see ${log}`;
  });
  const evidence = report.experiments ? describeEvidence(report.experiments) : [];

  return [
    ["branch", commit ? `${branch} at ${short(commit)}` : branch],
    ...labelled("worktree", worktree && !landed ? [worktree] : []),
    ...labelled("changes", diffstat(files, view)),
    ...labelled(
      "very large",
      report.large_files?.map((file) => view.oneLine(describeLargeFile(file), SUMMARY_WIDTH)) ?? [],
    ),
    ...labelled("proof", proof),
    ...labelled(
      "evidence",
      evidence.map((line) => view.oneLine(line, SUMMARY_WIDTH)),
    ),
    ...labelled(
      "verdict",
      accepted ? [...verdicts, `accepted by ${accepted.by}: ${accepted.reason}`] : verdicts,
    ),
    ...labelled("pull", report.pull_request ? [report.pull_request.url] : []),
    ...labelled("landed", landed ? [`on ${report.target} as ${short(landed)}`] : []),
  ];
}

function diffstat(files: NonNullable<RunReport["files"]>, view: View): string[] {
  if (files.length === 0) return [];

  const counts = (added: number, removed: number): string =>
    `${view.green(`+${added}`)} ${view.red(`-${removed}`)}`;
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  const listed = files
    .slice(0, LISTED_FILES)
    .map(({ path, added, removed }) => `${path} ${counts(added, removed)}`);
  if (files.length === 1) return listed;

  const rest = files.length > LISTED_FILES ? [`and ${files.length - LISTED_FILES} more`] : [];
  return [`${files.length} files, ${counts(sum("added"), sum("removed"))}`, ...listed, ...rest];
}

function effortRows(report: RunReport, view: View): string[][] {
  const { outcome, root, rounds = 0, free_turns = 0, duration_ms, usage } = report;
  if (outcome === "running" || outcome === "queued") return [["run", root]];

  const spent = rounds - free_turns;
  const turns = spent > 0 ? `, ${plural(spent, "round")}` : "";
  const used = describeUsage(usage);
  return [["time", view.duration(duration_ms) + turns], ...labelled("usage", used ? [used] : [])];
}
