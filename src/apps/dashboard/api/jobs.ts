import { stripVTControlCharacters } from "node:util";
import { findingsAsMarkdown } from "../../../agents/result.ts";
import { brief } from "../../../agents/transcript.ts";
import { groupBy } from "../../../base/collections.ts";
import { cut } from "../../../base/wording.ts";
import { readSubject } from "../../../commands/job/fields.ts";
import { type Actions, actionOf, describeResult, type ResultDescription } from "../../../engine/action.ts";
import { isAgentJob, type Prompt } from "../../../engine/records/agent-job.ts";
import { childRunIds, type JobRow, listJobs } from "../../../engine/records/job.ts";
import { commandOf, type Job, type JobRecord } from "../../../engine/records/job-schema.ts";
import { listRuns, type RunRow } from "../../../engine/records/run.ts";
import { totalUsage } from "../../../engine/records/usage.ts";
import { gistOf } from "../../../engine/runner/progress.ts";
import { verdictOf } from "../../../engine/verdict.ts";
import { partText } from "../../../features/history/pages.ts";
import { actionFaults, jobGroupOf, nameOfNeed, timeOfRun, waitOf } from "../../../features/history/rows.ts";
import { presentRun } from "../../../features/status/present-run.ts";
import type { Store } from "../../../store/store.ts";
import { summarize } from "./job/summary.ts";
import { defineQuery, matcher, pageOf, param } from "./query.ts";

export { log } from "./job/log.ts";
export { timeline } from "./job/timeline.ts";

const MOST_CHOICES = 200;
const FACETS = ["action", "agent", "project", "workflow"] as const;

/** Newest first. */
export const list = defineQuery({
  input: {
    q: param.text(),
    state: param.text(),
    action: param.text(),
    agent: param.text(),
    project: param.text(),
    workflow: param.text(),
    page: param.integer(1),
  },

  run(input, { desk, actions }) {
    const jobs = listJobs(desk);
    const listed = listRuns(desk);
    const runs = new Map(listed.rows.map((run) => [run.id, run]));
    const newest = jobs.rows.toReversed();
    const matches = matcher(input.q);

    const found = newest
      .filter((job) => FACETS.every((facet) => !input[facet] || job[facet] === input[facet]))
      .map((job) => ({ job, group: jobGroupOf(desk, actions, job, runs.get(job.root)) }))
      .filter(({ job, group }) => !input.q || matches([group, ...wordsOf(actions, job, runs.get(job.root))]));

    const byState = groupBy(found, ({ group }): string => group);
    const states = Object.fromEntries([...byState].map(([state, jobs]) => [state, jobs.length]));
    const matching = input.state ? (byState.get(input.state) ?? []) : found;
    const shown = pageOf(matching, input.page);
    const rows = shown.rows.map(({ job }) => {
      const run = runs.get(job.root);
      return { ...summarize(desk, actions, job, run), run: brief(run?.title ?? job.root) };
    });

    const latestChoices = (facet: (typeof FACETS)[number]): string[] =>
      [...new Set(newest.flatMap((job) => job[facet] ?? []))].slice(0, MOST_CHOICES).sort();
    return {
      ...shown,
      rows,
      all: newest.length,
      states,
      choices: FACETS.map((facet) => ({ facet, values: latestChoices(facet) })),
      faults: [
        ...listed.faults,
        ...jobs.faults,
        ...actionFaults(
          actions,
          shown.rows.map(({ job }) => job),
        ),
      ],
    };
  },
});

function wordsOf(actions: Actions, job: JobRow, run: RunRow | undefined): (string | undefined)[] {
  const { id, name, title, agent, task, workflow, seat, result, failure } = job;
  const action = actionOf(actions, job);
  return [
    id,
    name,
    title,
    agent,
    commandOf(job),
    task,
    workflow,
    seat,
    run?.title,
    verdictOf(job, action),
    result && gistOf(job, action),
    result?.summary,
    failure?.message,
  ];
}

const LONGEST_TEXT = 100_000;
const LONGEST_LIST = 200;

/** A run, or one job with its run. */
export const show = defineQuery({
  input: { id: param.required() },

  async run({ id }, { desk, actions, context }) {
    const { run, job } = readSubject(desk, id);
    const present = await presentRun(desk, run, context);
    const { flow, workflow, project, task, parent, created_at, ended_at, max_cost } = run;
    return {
      run: {
        ...{ id: run.id, flow, workflow, project, task, parent, created_at, ended_at, max_cost },
        ...present,
        duration_ms: timeOfRun(desk, run, listJobs(desk, run.id).rows),
        title: bounded(run.title),
        reason: run.end?.reason && bounded(run.end.reason),
        next: present.next ?? undefined,
        answers: (run.answers ?? []).slice(-LONGEST_LIST),
      },
      job: job && { ...summarize(desk, actions, job, run), ...detailsOf(desk, actions, job, run) },
    };
  },
});

function detailsOf(desk: Store, actions: Actions, job: Job, run: RunRow) {
  const { seat, parent, needs, failure, place, carried_from, result } = job;
  const action = actionOf(actions, job);
  const { model, followup } = isAgentJob(job) ? job : {};
  const prompts: [string, Prompt | string | undefined][] = [
    ["Prompt", job.prompt],
    ["Prompt for a resumed session", followup?.prompt],
    ["Added on approval", job.approved?.text],
    ["Added on retry", job.reopened?.instructions],
  ];

  return {
    ...{ seat, parent, command: commandOf(job), model, failure, carried_from },
    needs: needs.map((id) => ({ id, name: nameOfNeed(desk, id, run) })),
    branch: place?.kind === "branch" ? place.branch : undefined,
    commit: result?.delivery?.commit ?? (place?.kind === "commit" ? place.commit : result?.commit),
    conducts: childRunIds(desk, [job]).at(0),
    waits_for: waitOf(desk, job),
    notices: job.notices ?? [],
    attempts: job.attempts.map((attempt) => {
      const { agent, started_at, ended_at, failure } = attempt;
      return { agent, started_at, ended_at, failure, usage: totalUsage([{ attempts: [attempt] }]) };
    }),
    prompts: prompts.flatMap(([title, prompt]) =>
      prompt ? [{ title, text: bounded([prompt].flat().map(partText).join("\n\n")) }] : [],
    ),
    result: result && { ...resultOf(result, describeResult(action, job)), verdict: verdictOf(job, action) },
  };
}

function resultOf(
  result: NonNullable<JobRecord["result"]>,
  { obstacle, lists: own = {} }: ResultDescription,
) {
  const { summary, answer, output, artifact_body, exit_status, problem, delivery } = result;
  const lists: [string, string[] | undefined][] = [
    ["Findings", findingsAsMarkdown(result.findings ?? [])],
    ["Questions", result.questions],
    ["Changes made", result.changes_made],
    ["Tests run", result.tests_run],
    ["Files changed", delivery?.files.map((file) => `${file.path} (+${file.added} −${file.removed})`)],
    ...Object.entries(own),
    ["Delegated", result.delegations?.map(({ id, action }) => `${id} (${action})`)],
    ["Refused to the agent", result.denials],
    ["The commit was refused", delivery?.refusal ? [delivery.refusal] : undefined],
  ];

  return {
    ...{ exit_status, problem, obstacle },
    summary: summary && bounded(summary),
    answer: answer && bounded(answer),
    answer_is_cut: result.whole_bytes !== undefined,
    artifact: artifact_body && bounded(artifact_body),
    output: output && bounded(stripVTControlCharacters(output)),
    lists: lists.flatMap(([title, items]) =>
      items?.length ? [{ title, total: items.length, items: items.slice(0, LONGEST_LIST).map(bounded) }] : [],
    ),
  };
}

function bounded(text: string): string {
  if (text.length <= LONGEST_TEXT) return text;
  const rest = (text.length - LONGEST_TEXT).toLocaleString("en-US");
  return `${cut(text, LONGEST_TEXT, "")}\n\n[${rest} more characters: deskmoot job show --json has them all]`;
}
