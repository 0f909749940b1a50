import { listProjects } from "../../../desk/projects/project.ts";
import { parseSince } from "../../../features/stats/period.ts";
import { readStats } from "../../../features/stats/read-stats.ts";
import { choicesOf, defineQuery, param } from "./query.ts";

/** What `deskmoot stats` gives. */
export const show = defineQuery({
  input: { since: param.text(), project: param.text() },

  run({ since, project }, { desk }) {
    const from = since === undefined ? undefined : parseSince(since, Date.now());
    const { stats, faults } = readStats(desk, { since: from, project });
    // Without the period's start, which moves with the clock and would make each answer a new one.
    const { total, agents, days } = stats;
    return { total, agents, days, faults, projects: choicesOf(listProjects(desk).rows, "project") };
  },
});
