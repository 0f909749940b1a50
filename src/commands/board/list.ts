import { paintState } from "../../base/view.ts";
import { byUrgency, DEFAULT_PRIORITY } from "../../engine/records/planner.ts";
import { loadActions } from "../../engine/registry.ts";
import { DEFAULT_TYPE, sameType } from "../../features/board/claim.ts";
import { type ListedJob, toListedJob } from "../../features/history/rows.ts";
import { currentRuns, STAGES_FLOW } from "../../features/workflows/flow/options.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { filterFields, filterJobs } from "../job/fields.ts";

const FINISHED_SHOWN_MS = 24 * 60 * 60_000;

export default defineCommand({
  input: {
    state: filterFields.state,
    type: field.text("Only the jobs of this type", { placeholder: "T" }),
    workflow: filterFields.workflow,
    repo: filterFields.repo,
    all: field.flag("Also show the jobs that were done or cancelled over a day ago"),
  },
  examples: ["deskmoot board list", "deskmoot board list --state ready --type code"],
  details:
    "The jobs are in the order in which workers claim them: by priority, then by age. If a worker has " +
    "died, its job shows as ready.",

  async run({ type, ...filter }, context) {
    const desk = await context.desk({ orEmpty: true });
    const actions = await loadActions(context.registry);
    const listed = await filterJobs(desk, filter, context);
    const runs = new Map(listed.runs.map((run) => [run.id, run]));
    const current = new Set(currentRuns(listed.runs).map(({ id }) => id));

    return listed.shown
      .filter((job) => !job.superseded && (job.board || runs.get(job.root)?.flow === STAGES_FLOW))
      .filter((job) => current.has(job.root) || !runs.has(job.root))
      .filter((job) => type === undefined || sameType(type, job.type))
      .sort(byUrgency)
      .map((job) => ({
        ...toListedJob(desk, actions, job, runs.get(job.root)),
        title: job.title ?? job.name,
        type: job.type ?? DEFAULT_TYPE,
        priority: job.priority ?? DEFAULT_PRIORITY,
        board: job.board === true,
        claimed: job.claimed ?? null,
      }));
  },

  text(jobs, view, { all, state, type, workflow, repo }) {
    const isFiltered = (state ?? type ?? workflow ?? repo) !== undefined;
    if (jobs.length === 0) return isFiltered ? "No job of the board matches." : "The board is empty.";

    const shown = all || state ? jobs : jobs.filter((job) => !isLongFinished(job));
    const table = view.columns(
      shown.map((job) => [
        job.id,
        paintState(job.standing, view),
        `P${job.priority}`,
        view.oneLine(job.type),
        job.board ? view.oneLine(job.claimed?.by ?? "") : view.dim("(its own run)"),
        view.oneLine(
          [job.title, job.failure?.message].filter(Boolean).join(": "),
          Math.max(view.width / 2, 30),
        ),
      ]),
    );
    const hidden = jobs.length - shown.length;
    const rest =
      hidden > 0 && view.dim(view.hint(`${hidden} finished over a day ago: deskmoot board list --all`));
    return [table, rest].filter(Boolean).join("\n");
  },
});

/** A failed job still waits for somebody, however old it is. */
function isLongFinished({ state, ended_at }: ListedJob): boolean {
  const isFinished = state === "done" || state === "cancelled";
  return isFinished && ended_at !== null && Date.now() - Date.parse(ended_at) > FINISHED_SHOWN_MS;
}
