import type { ComponentChildren } from "preact";
import type { Breakdown, Figures, Stats } from "../../../../../features/stats/stats.ts";
import { formatCost, formatCount, UsageText } from "../../parts/format.tsx";
import {
  axisTop,
  costSegments,
  daysBetween,
  firstPassSegments,
  hasUnknownCost,
  landingSegments,
  rateOf,
  type Segment,
  sumOf,
} from "./series.ts";

/** The last colour is shared by all further agents. */
const COLOURS = 7;

const percent = (part: number, whole: number): string => `${whole > 0 ? (100 * part) / whole : 0}%`;

export function Charts({ agents, days }: Pick<Stats, "agents" | "days">) {
  const looks = new Map(agents.map(({ agent }, index) => [agent, `series-${Math.min(index, COLOURS - 1)}`]));
  const costOf = ({ agent, usage }: Breakdown["agents"][number]): Segment[] =>
    costSegments(agent, looks.get(agent) ?? "", usage);

  const costs = days.map(({ day, total, agents: own }) => ({
    day,
    segments: [...looks.keys()].flatMap((name) => own.filter(({ agent }) => agent === name).flatMap(costOf)),
    isUnknown: hasUnknownCost(total.usage),
  }));
  const daily = (segmentsOf: (figures: Figures) => Segment[]): Day[] =>
    days.map(({ day, total }) => ({ day, segments: segmentsOf(total) }));

  return (
    <div class="charts">
      <DayChart title="Cost by day" days={costs} format={formatCost} smallest={0.02} />
      <AgentChart
        title="Cost by agent"
        agents={agents}
        segmentsOf={costOf}
        format={formatCost}
        textOf={({ usage }) => <UsageText usage={usage} only="cost" />}
      />
      <DayChart title="First pass by day" days={daily(firstPassSegments)} format={formatCount} smallest={2} />
      <AgentChart
        title="First pass by agent"
        agents={agents}
        segmentsOf={firstPassSegments}
        format={formatCount}
        textOf={({ first_pass, first_pass_of }) => rateOf(first_pass, first_pass_of)}
      />
      <DayChart title="Landed by day" days={daily(landingSegments)} format={formatCount} smallest={2} />
      <AgentChart
        title="Landed by agent"
        agents={agents}
        segmentsOf={landingSegments}
        format={formatCount}
        textOf={({ landed, tasks }) => rateOf(landed, tasks)}
      />
    </div>
  );
}

interface ChartProps {
  title: string;
  format(value: number): string;
}

interface Day {
  day: string;
  segments: Segment[];
  /** Some of its amount is not known, so the bar is too short. */
  isUnknown?: boolean;
}

/** A day on which nothing happened keeps its place on the axis. `smallest` is the least top of the scale. */
function DayChart({ title, days, format, smallest }: ChartProps & { days: Day[]; smallest: number }) {
  const [first = "", last = ""] = [days[0]?.day, days.at(-1)?.day];
  const span = daysBetween(first, last) + 1;
  const top = axisTop(Math.max(...days.map(({ segments }) => sumOf(segments))), smallest);

  return (
    <figure class="card padded stack" aria-label={title}>
      <h2>{title}</h2>
      <div
        class="chart"
        role="img"
        aria-label={`${title}, ${first} to ${last}. The view as tables has each figure.`}
      >
        <div class="chart-scale">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{format(value)}</span>
          ))}
        </div>
        <div class="chart-plot">
          {days.map(({ day, segments, isUnknown }) => (
            <div
              key={day}
              class="chart-day"
              style={{ left: percent(daysBetween(first, day), span), width: percent(1, span) }}
              title={[day, ...linesOf(segments, format), ...(isUnknown ? ["some cost unknown"] : [])].join(
                "\n",
              )}
            >
              <Bar segments={segments} whole={top} along="height" />
              {isUnknown && <b>?</b>}
            </div>
          ))}
        </div>
        <div class="chart-days">
          <span>{first}</span>
          {last !== first && <span>{last}</span>}
        </div>
      </div>
      <Legend
        segments={days.flatMap(({ segments }) => segments)}
        hasUnknown={days.some((day) => day.isUnknown)}
      />
    </figure>
  );
}

type Agent = Breakdown["agents"][number];

interface AgentChartProps extends ChartProps {
  agents: Agent[];
  segmentsOf(agent: Agent): Segment[];
  textOf(agent: Agent): ComponentChildren;
}

function AgentChart({ title, agents, segmentsOf, textOf, format }: AgentChartProps) {
  const longest = Math.max(0, ...agents.map((agent) => sumOf(segmentsOf(agent))));

  return (
    <figure class="card padded stack" aria-label={title}>
      <h2>{title}</h2>
      <ul class="plain-list stack">
        {agents.map((each) => (
          <li key={each.agent} class="chart-agent">
            <span>{each.agent}</span>
            <span class="muted">{textOf(each)}</span>
            <div class="chart-track" title={linesOf(segmentsOf(each), format).join("\n")}>
              <Bar segments={segmentsOf(each)} whole={longest} along="width" />
            </div>
          </li>
        ))}
      </ul>
      <Legend segments={agents.flatMap(segmentsOf)} />
    </figure>
  );
}

function Bar({ segments, whole, along }: { segments: Segment[]; whole: number; along: "width" | "height" }) {
  return (
    <>
      {present(segments).map(({ label, look, value }) => (
        <span key={label} class={`series ${look}`} style={{ [along]: percent(value, whole) }} />
      ))}
    </>
  );
}

function Legend({ segments, hasUnknown }: { segments: Segment[]; hasUnknown?: boolean }) {
  const looks = new Map(present(segments).map(({ label, look }) => [label, look]));

  return (
    <div class="chart-legend muted small">
      {[...looks].map(([label, look]) => (
        <span key={label}>
          <span class={`series ${look}`} /> {label}
        </span>
      ))}
      {hasUnknown && (
        <span>
          <b>?</b> some cost unknown
        </span>
      )}
    </div>
  );
}

function present(segments: Segment[]): Segment[] {
  return segments.filter(({ value }) => value > 0);
}

function linesOf(segments: Segment[], format: ChartProps["format"]): string[] {
  return present(segments).map(({ label, value }) => `${label}: ${format(value)}`);
}
