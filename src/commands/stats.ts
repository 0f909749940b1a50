import { Refusal } from "../base/refusal.ts";
import { sections, type View } from "../base/view.ts";
import { firstFew } from "../base/wording.ts";
import { describeCost } from "../engine/records/usage.ts";
import { minuteOf, parseSince } from "../features/stats/period.ts";
import { readStats } from "../features/stats/read-stats.ts";
import type { Figures, Stats } from "../features/stats/stats.ts";
import { warnOfFaults } from "../store/listing.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { projectName } from "./call/open-desk.ts";

const HEADINGS = [
  "AGENT",
  "TASKS",
  "FIRST PASS",
  "ROUNDS",
  "LANDED",
  "REVERTED",
  "WINS",
  "REVIEWS",
  "TIME",
  "COST",
];

export default defineCommand({
  input: {
    since: field.text("Only from then on: 24h, 7d, 1w, 2026-01-31, today or yesterday", {
      placeholder: "WHEN",
    }),
    repo: field.text("Only this project: its name, path or owner/repo", { placeholder: "R" }),
  },
  examples: ["deskmoot stats --since 7d", "deskmoot stats --since 2026-01-01 --repo shop --json"],
  details:
    "Without options it counts all that the Desk has on record. FIRST PASS is the share of the judged " +
    "tasks that passed their checks and review in one round. ROUNDS is the mean number of rounds, with " +
    "the number of tasks in brackets. REVERTED says how many of the landed tasks were undone. WINS says " +
    "how often the agent's work was chosen when it was one of several candidates. TIME and COST include " +
    "reviews. For an agent that reports no cost, add the dollars for a million tokens to its entry in " +
    "models.yaml, as in price: { input: 1.25, cached_input: 0.125, output: 10 }.",

  async run({ since: when, repo }, context): Promise<Stats> {
    const since = when === undefined ? undefined : parseSince(when, Date.now());
    const desk = await context.desk({ orEmpty: true });
    const project = repo === undefined ? undefined : await projectName(desk, repo, context.cwd);
    if (repo !== undefined && project === undefined) {
      throw new Refusal("not-found", `The Desk has no project for ${repo}, so there is nothing to count.`, {
        hint: "deskmoot project list",
      });
    }

    const { stats, faults } = readStats(desk, { since, project });
    warnOfFaults(context, faults);
    return stats;
  },

  text({ since, project, total, agents }, view) {
    const period = since === null ? "all time" : `since ${minuteOf(Date.parse(since))}`;
    const heading = view.bold(`${project ?? "All projects"}, ${period}`);
    if (agents.length === 0 && total.tasks === 0) return `${heading}\nNo agent was at work.`;

    const rows = agents.map((figures) => [view.oneLine(figures.agent), ...cellsOf(figures, view)]);
    const table = view.columns([
      HEADINGS.map(view.dim),
      ...rows,
      [view.bold("total"), ...cellsOf(total, view)],
    ]);
    return sections([`${heading}\n${table}`, footnotes({ total, agents }, view)]);
  },
});

function cellsOf(figures: Figures, view: View): string[] {
  const { first_pass_rate: rate, rounds_mean: mean } = figures;
  const share = (count: number, of: number): string => (of > 0 ? `${count}/${of}` : "-");
  return [
    String(figures.tasks),
    rate === null ? "-" : `${Math.round(100 * rate)}% (${share(figures.first_pass, figures.first_pass_of)})`,
    mean === null ? "-" : `${mean.toFixed(1)} (${figures.rounds_of})`,
    String(figures.landed),
    share(figures.reverted, figures.landed),
    share(figures.wins, figures.wins_of),
    String(figures.reviews.count),
    figures.time_ms > 0 ? view.duration(figures.time_ms) : "-",
    describeCost(figures.usage)?.replace("cost ", "") ?? "-",
  ];
}

function footnotes({ total: { reviews }, agents }: Pick<Stats, "total" | "agents">, view: View): string {
  const unpriced = agents
    .filter(({ usage }) => usage.cost_usd === undefined && usage.input_tokens !== undefined)
    .map(({ agent }) => view.oneLine(agent));

  const notes = [
    reviews.time_ms > 0 &&
      `Of the total, reviews: ${view.duration(reviews.time_ms)}, ${describeCost(reviews.usage)}.`,
    unpriced.length > 0 &&
      `${firstFew(unpriced)} reported tokens but no cost. A price in models.yaml gives an estimate: see deskmoot stats --help.`,
  ];
  return notes.filter(Boolean).join("\n");
}
