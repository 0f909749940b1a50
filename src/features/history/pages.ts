import { facts, indented, paintState, section, sections, type View } from "../../base/view.ts";
import { cut } from "../../base/wording.ts";
import { isAgentJob, type Prompt } from "../../engine/records/agent-job.ts";
import { commandOf, type Job, type JobRecord } from "../../engine/records/job-schema.ts";
import type { Attempt } from "../../engine/records/result.ts";
import type { Run } from "../../engine/records/run.ts";
import { describeUsage, totalUsage, type UsageTotal } from "../../engine/records/usage.ts";
import { jobTable, type ListedJob, paintStanding } from "./rows.ts";
import type { RunStanding, RunVerdict } from "./run-standing.ts";

interface Findings {
  usage: UsageTotal;
  /** The command that takes the run further. */
  next: string | null;
}

export type JobPage = Job & Findings & Pick<ListedJob, "standing" | "verdict">;
export type RunPage = Run & Findings & RunStanding & { duration_ms: number; jobs: ListedJob[] };

const LONGEST_PROMPT = 20_000;

export function runPage(run: RunPage, view: View): string {
  const values = {
    state: paintState(run.state === "done" ? run.standing : run.state, view),
    now: run.sequel && view.oneLine(run.sequel.text),
    task: run.task && `${run.project}/${run.task}`,
    workflow: run.workflow,
    started: run.created_at,
    ended: run.ended_at,
    usage: describeUsage(run.usage),
  };
  return sections([
    `${view.bold(run.id)}  ${view.oneLine(run.title)}\n${indented(facts(values, view))}`,
    section("Jobs", jobTable(run.jobs, view), view),
    section("Verdict", run.verdict && verdictText(run.verdict), view),
    section(run.state === "paused" ? "Question" : "Reason", run.end?.reason, view),
    section("Next", run.next, view),
  ]);
}

function verdictText({ decision, summary, findings }: RunVerdict): string {
  return [decision.replace("_", " "), summary, ...findings.map((each) => `- ${each}`)]
    .filter(Boolean)
    .join("\n");
}

export function jobPage(job: JobPage, view: View): string {
  const values = {
    state: paintStanding(job, view),
    title: job.title && view.oneLine(job.title),
    action: job.outside ? `${job.action}, done outside Deskmoot` : job.action,
    type: job.type,
    priority: job.priority?.toString(),
    claimed: job.claimed && `by ${view.oneLine(job.claimed.by)} at ${job.claimed.at}`,
    approved: job.approved?.at,
    agent: job.agent,
    command: commandOf(job),
    task: job.task && `${job.project}/${job.task}`,
    workflow: job.workflow,
    seat: job.seat,
    needs: job.needs.join(", "),
    branch: job.place?.kind === "branch" ? job.place.branch : undefined,
    commit: job.place?.kind === "commit" ? job.place.commit : undefined,
    usage: describeUsage(job.usage),
    logs: job.attempts.length > 0 ? `deskmoot job logs ${job.id}` : undefined,
  };
  const attempts = job.attempts.map((attempt, index) => attemptRow(attempt, index + 1, view));

  return sections([
    `${view.bold(job.id)}  ${view.oneLine(job.name)}\n${indented(facts(values, view))}`,
    section("Attempts", view.columns(attempts), view),
    section("Prompt", job.prompt && promptText(job.prompt), view),
    section(
      "Prompt for a resumed session",
      isAgentJob(job) ? job.followup && promptText(job.followup.prompt) : undefined,
      view,
    ),
    section("Added on approval", job.approved?.text, view),
    section("Added on retry", job.reopened?.instructions, view),
    ...(job.result ? resultSections(job.result, view) : []),
    section("Notices", job.notices?.join("\n"), view),
    section("Failure", [job.failure?.message, job.failure?.hint].filter(Boolean).join("\n"), view),
    section("Next", job.standing === "done" ? undefined : job.next, view),
  ]);
}

function attemptRow(attempt: Attempt, number: number, view: View): string[] {
  const { started_at, ended_at, failure } = attempt;
  return [
    String(number),
    attempt.agent ?? "",
    started_at,
    ended_at ? view.duration(Date.parse(ended_at) - Date.parse(started_at)) : "not ended",
    describeUsage(totalUsage([{ attempts: [attempt] }])) ?? "",
    failure ? view.red(`${failure.kind}: ${view.oneLine(failure.message, 200)}`) : "",
  ];
}

function promptText(prompt: Prompt): string {
  const text = prompt.map(partText).join("\n\n");
  if (text.length <= LONGEST_PROMPT) return text;
  return `${cut(text, LONGEST_PROMPT, "")}\n[${text.length - LONGEST_PROMPT} more characters: --json has them all]`;
}

export function partText(part: Prompt[number]): string {
  if (typeof part === "string") return part;
  if ("guidance" in part) return part.guidance;
  return "diff" in part
    ? `[the diff ${part.diff.base}..${part.diff.head}]`
    : `[the result of ${part.result}]`;
}

function resultSections({ answer, output, ...rest }: NonNullable<JobRecord["result"]>, view: View): string[] {
  return [
    section("Answer", answer, view),
    section("End of the output", output, view),
    section("Result", Object.keys(rest).length > 0 ? view.yaml(rest) : undefined, view),
  ];
}
