import { LABEL_OUTCOMES, listWorkflows } from "../../../features/workflows/labels/overview.ts";
import { defineQuery, matcher, pageOf, param } from "./query.ts";
import { missionLog } from "./workflow/mission-log.ts";

const JOBS_PER_RUN = 200;
const MOST_RUNS = 200;
const MOST_NOTES = 1000;

/** What is moving or stuck comes first. */
const STATES = ["active", "stalled", "recent", "settled", "defined"] as const;

export const list = defineQuery({
  input: {
    q: param.text(),
    outcome: param.choice(LABEL_OUTCOMES),
    state: param.choice(STATES),
    page: param.integer(1),
  },

  async run({ q, outcome, state, page }, { desk, context }) {
    const { rows, faults } = await listWorkflows(desk, context.registry);
    const groups = STATES.map((each) => ({ state: each, rows: rows.filter((row) => row.state === each) }));
    const matches = matcher(q);
    const found = groups
      .filter((group) => state === undefined || group.state === state)
      .flatMap((group) => group.rows)
      .filter((row) => outcome === undefined || row.outcome === outcome)
      .filter((row) => matches([row.label, row.description, row.outcome, row.status, ...row.projects]));

    return {
      ...pageOf(found, page),
      outcomes: LABEL_OUTCOMES.filter((each) => rows.some((row) => row.outcome === each)),
      states: groups.map((group) => ({ state: group.state, count: group.rows.length })),
      faults,
    };
  },
});

/** `runs` and `notes` say how many of the newest to give. */
export const log = defineQuery({
  input: { label: param.required(), runs: param.integer(10), notes: param.integer(50) },

  async run({ label, runs, notes }, scope) {
    const extent = {
      runs: Math.min(runs, MOST_RUNS),
      notes: Math.min(notes, MOST_NOTES),
      jobsPerRun: JOBS_PER_RUN,
    };
    return {
      ...(await missionLog(label, scope, extent)),
      canGrow: { runs: runs < MOST_RUNS, notes: notes < MOST_NOTES },
    };
  },
});
