import type { GraphLayout, Point } from "../../../api/workflow/graph-layout.ts";
import type { ShownStage, Stages } from "../../../api/workflow/stages.ts";
import { countOf } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { linkTo } from "../../parts/url.ts";
import { jobLook } from "./job-counts.tsx";

const ARROW_HEAD = 6;
/** A graph shrinks to fit the page, but only for as long as it can be read. Then it scrolls. */
const SMALLEST_SCALE = 0.75;

export function StageSection({ plan: { stages, layout, branch, fault } }: { plan: Stages }) {
  const aside = branch && (
    <>
      Code on <code>{branch}</code>
    </>
  );

  return (
    <Section title="Stages" count={fault ? undefined : stages.length} aside={aside}>
      {fault && <pre class="preformatted">{fault}</pre>}
      {layout && <StageGraph stages={stages} layout={layout} />}
      {!layout && !fault && <StageGrid stages={stages} />}
    </Section>
  );
}

function StageGraph({ stages, layout }: { stages: ShownStage[]; layout: GraphLayout }) {
  const { width, height, box, corners, arrows } = layout;

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll, which a keyboard must be able to do
    <figure class="card stage-graph" tabIndex={0} aria-label="The stages, each after those that it needs">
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
