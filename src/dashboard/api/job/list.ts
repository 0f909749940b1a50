import { brief } from "../../../agents/events.ts";
import { standingOf } from "../../../commands/job/rows.ts";
import { type JobRow, listJobs } from "../../../jobs/records/job.ts";
import { listRoots, type RootRow } from "../../../jobs/records/root.ts";
import { defineQuery, param } from "../query.ts";
import { summarize } from "./summary.ts";

const PAGE_SIZE = 50;
const MOST_CHOICES = 200;
const MOST_FAULTS = 20;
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

  run(input, { desk }) {
    const jobs = listJobs(desk);
    const roots = listRoots(desk);
    const runs = new Map(roots.rows.map((root) => [root.id, root]));
    const newest = jobs.rows.toReversed();
    const words = (input.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);

    const found = newest
      .filter((job) => FACETS.every((facet) => !input[facet] || job[facet] === input[facet]))
      .filter((job) => words.length === 0 || mentions(job, runs.get(job.root), words))
      .map((job) => ({ job, standing: standingOf(desk, job, runs.get(job.root)) }));

    const states: Record<string, number> = {};
    for (const { standing } of found) states[standing] = (states[standing] ?? 0) + 1;

    const matching = found.filter(({ standing }) => !input.state || standing === input.state);
    const page = Math.max(1, input.page);
    const rows = matching.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(({ job }) => {
      const run = runs.get(job.root);
      return { ...summarize(desk, job, run), run: brief(run?.title ?? job.root) };
    });

    const choicesOf = (facet: (typeof FACETS)[number]): string[] =>
      [...new Set(newest.flatMap((job) => job[facet] ?? []))].slice(0, MOST_CHOICES).sort();
    return {
      rows,
      size: PAGE_SIZE,
      total: matching.length,
      all: newest.length,
      states,
      choices: FACETS.map((facet) => ({ facet, values: choicesOf(facet) })),
      faults: [...roots.faults, ...jobs.faults].slice(0, MOST_FAULTS),
    };
  },
});

function mentions(job: JobRow, run: RootRow | undefined, words: string[]): boolean {
  const { id, name, title, agent, command, task, workflow, seat, result, failure } = job;
  const told = [run?.title, result?.summary, failure?.message];
  const text = [id, name, title, agent, command, task, workflow, seat, ...told].join("\n").toLowerCase();
  return words.every((word) => text.includes(word));
}
