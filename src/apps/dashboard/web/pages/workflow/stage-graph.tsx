import { useLayoutEffect, useRef } from "preact/hooks";
import type { GraphLayout, Point } from "../../../api/workflow/graph-layout.ts";
import type { ShownStage, Stages } from "../../../api/workflow/stages.ts";
import { countOf } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { type Column, Table } from "../../parts/table.tsx";
import { linkTo } from "../../parts/url.ts";
import { jobLook } from "./job-counts.tsx";

const ARROW_HEAD = 6;
/** A graph shrinks to fit the page, but only for as long as it can be read. Then it scrolls. */
const SMALLEST_SCALE = 0.75;
/** The room on a sheet of paper, in pixels. A graph that would print too small is printed as a table. */
const SHEET = { width: 660, height: 820 };
/** Trouble first, then work that is going on. */
const URGENT_TONES = ["bad", "warn", "busy"];
const MOST_NAMED = 6;

const PRINTED_COLUMNS: Column<ShownStage>[] = [
  { heading: "Stage", cell: ({ name }) => name },
  { heading: "State", cell: ({ state }) => jobLook(state).word },
  { heading: "Work", cell: ({ agent, work }) => agent ?? <code>$ {work}</code> },
  { heading: "After", cell: ({ needs }) => needs.join(", ") },
];

function urgentOf(stages: ShownStage[]): ShownStage[] {
  return URGENT_TONES.flatMap((tone) => stages.filter(({ state }) => jobLook(state).tone === tone));
}

function fitsSheet({ width, height }: GraphLayout): boolean {
  return width * SMALLEST_SCALE <= SHEET.width && height * SMALLEST_SCALE <= SHEET.height;
}

export function StageSection({ plan: { stages, layout, branch, fault } }: { plan: Stages }) {
  const aside = branch && (
    <>
      Code on <code>{branch}</code>
    </>
  );

  return (
    <Section title="Stages" count={fault ? undefined : stages.length} aside={aside}>
      {fault && <pre class="preformatted">{fault}</pre>}
      <UrgentStages stages={urgentOf(stages)} />
      {layout && <StageGraph stages={stages} layout={layout} />}
      {layout && !fitsSheet(layout) && (
        <div class="print-only">
          <Table label="Stages" columns={PRINTED_COLUMNS} rows={stages} rowKey={({ name }) => name} />
        </div>
      )}
      {!layout && !fault && <StageGrid stages={stages} />}
    </Section>
  );
}

/** Named above the drawing, of which only a part may be in view. */
function UrgentStages({ stages }: { stages: ShownStage[] }) {
  if (stages.length === 0) return null;

  return (
    <ul class="plain-list row small" aria-label="Stages in trouble or at work">
      {stages.slice(0, MOST_NAMED).map(({ name, state, job }) => (
        <li key={name} class={`notice tone-${jobLook(state).tone}`}>
          {job ? <a href={linkTo.job(job)}>{name}</a> : name}: {jobLook(state).word}
        </li>
      ))}
      {stages.length > MOST_NAMED && <li class="muted">and {stages.length - MOST_NAMED} more</li>}
    </ul>
  );
}

function StageGraph({ stages, layout }: { stages: ShownStage[]; layout: GraphLayout }) {
  const { width, height, box, corners, arrows } = layout;
  const frame = useRef<HTMLElement>(null);

  // Only as it opens: a live update leaves the view where the person put it.
  useLayoutEffect(() => {
    const first = urgentOf(stages)[0] ?? stages.find(({ state }) => jobLook(state).tone !== "good");
    const shown = first && frame.current?.querySelectorAll("foreignObject")[stages.indexOf(first)];
    if (!shown || !frame.current) return;

    const [inner, outer] = [shown.getBoundingClientRect(), frame.current.getBoundingClientRect()];
    frame.current.scrollBy(
      inner.x - outer.x - (outer.width - inner.width) / 2,
      inner.y - outer.y - (outer.height - inner.height) / 2,
    );
  }, []);

  return (
    <figure
      ref={frame}
      class="card stage-graph"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll, which a keyboard must be able to do
      tabIndex={0}
      aria-label="The stages, each after those that it needs"
    >
      <div class="stage-canvas">
        <svg class="stage-strut" width={width * SMALLEST_SCALE} height={0} aria-hidden="true" />
        {/* biome-ignore lint/a11y/noSvgWithoutTitle: the figure names it, and its boxes are read as text */}
        <svg class="stage-drawing" width={width} height={height} viewBox={`0 0 ${width} ${height}`}>
          {arrows.map((points) => (
            <Arrow key={JSON.stringify(points)} points={points} />
          ))}
          {stages.map((stage, index) => (
            <foreignObject key={stage.name} {...corners[index]} {...box}>
              <StageBox stage={stage} />
            </foreignObject>
          ))}
        </svg>
      </div>
    </figure>
  );
}

function Arrow({ points }: { points: Point[] }) {
  const tip = points.at(-1) ?? { x: 0, y: 0 };
  const line = [...points.slice(0, -1), { x: tip.x - ARROW_HEAD, y: tip.y }];

  const curves = line.map(({ x, y }, index) => {
    const from = line[index - 1];
    if (!from) return `M${x} ${y}`;
    const middle = (from.x + x) / 2;
    return `C${middle} ${from.y} ${middle} ${y} ${x} ${y}`;
  });

  return (
    <g class="stage-arrow">
      <path d={curves.join("")} fill="none" />
      <path d={`M${tip.x - 1} ${tip.y}l-${ARROW_HEAD} -3v6z`} />
    </g>
  );
}

function StageGrid({ stages }: { stages: ShownStage[] }) {
  return (
    <>
      <p class="muted small">
        {countOf(stages.length, "stage")} and their links are too many to draw, so they are listed, each after
        those that it needs.
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll, which a keyboard must be able to do */}
      <ol class="card plain-list stage-grid" tabIndex={0} aria-label="Stages">
        {stages.map((stage) => (
          <li key={stage.name}>
            <StageBox stage={stage} />
          </li>
        ))}
      </ol>
    </>
  );
}

function StageBox({ stage: { name, needs, agent, work, state, job } }: { stage: ShownStage }) {
  const { tone, Icon, word } = jobLook(state);
  const after = needs.length > 0 ? `after ${needs.join(", ")}` : "";
  const Box = job ? "a" : "div";

  return (
    <Box
      class={`stage tone-${tone}`}
      href={job ? linkTo.job(job) : undefined}
      title={[name, work, after].filter(Boolean).join("\n")}
    >
      <span class="stage-name">{name}</span>
      <span class="stage-detail">
        <span class="stage-state">
          <Icon size={13} strokeWidth={2.25} />
          {word}
        </span>
        <span class="stage-doer">{agent ?? <code>$ {work}</code>}</span>
      </span>
      <span class="visually-hidden">{after}</span>
    </Box>
  );
}
