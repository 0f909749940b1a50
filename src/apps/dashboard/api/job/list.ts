import { brief } from "../../../../agents/transcript.ts";
import { groupBy } from "../../../../base/collections.ts";
import { type JobRow, listJobs } from "../../../../engine/records/job.ts";
import { commandOf } from "../../../../engine/records/job-schema.ts";
import { listRuns, type RunRow } from "../../../../engine/records/run.ts";
import { actionFaults, jobStandingOf } from "../../../../features/history/rows.ts";
import { matcher, pageOf } from "../listing.ts";
import { defineQuery, param } from "../query.ts";
import { summarize } from "./summary.ts";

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
      .filter((job) => !input.q || matches(wordsOf(job, runs.get(job.root))))
      .map((job) => ({ job, standing: jobStandingOf(desk, job, runs.get(job.root)) }));

    const byState = groupBy(found, ({ standing }): string => standing);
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

function wordsOf(job: JobRow, run: RunRow | undefined): (string | undefined)[] {
  const { id, name, title, agent, task, workflow, seat, result, failure } = job;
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
    result?.summary,
    failure?.message,
  ];
}
