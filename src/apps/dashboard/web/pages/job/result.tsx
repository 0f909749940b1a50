import type { show } from "../../../api/jobs.ts";
import type { OutputOf } from "../../../api/query.ts";
import { formatCount } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";

export type Shown = OutputOf<typeof show>;
export type ShownJob = NonNullable<Shown["job"]>;

const PROBLEMS = {
  setup: "Its setup failed.",
  timeout: "It ran out of time.",
  flooded: "It printed too much.",
};

export function Result({ result }: { result: NonNullable<ShownJob["result"]> }) {
  const { verdict, exit_status, summary, answer, artifact, output, problem, obstacle, lists } = result;
  const answerTitle = result.answer_is_cut ? "The end of the answer" : "The whole answer";
  const hasBody = Boolean(summary || answer || artifact || output || problem || obstacle || lists.length);
  if (!hasBody && !verdict) return null;

  return (
    <Section title="Result">
      <div class="card padded stack job-result">
        {verdict && (
          <div class="row">
            <StateBadge
              state={verdict}
              label={exit_status === undefined ? undefined : `exit status ${exit_status}`}
            />
          </div>
        )}
        {problem && <p>{PROBLEMS[problem]}</p>}
        {obstacle && (
          <p>
            {obstacle.message} {obstacle.hint}
          </p>
        )}
        {summary && <Markdown text={summary} />}
        {lists.map(({ title, items, total }) => (
          <div key={title}>
            <h3>{title}</h3>
            <ul>
              {items.map((item, index) => (
                <li key={index}>{title === "Findings" ? <Markdown text={item} /> : item}</li>
              ))}
              {total > items.length && <li class="muted">and {formatCount(total - items.length)} more</li>}
            </ul>
          </div>
        ))}
        {answer && answer !== summary && (
          <details open={!summary}>
            <summary>{answerTitle}</summary>
            <Markdown text={answer} />
          </details>
        )}
        {artifact && (
          <details>
            <summary>Artifact</summary>
            <Markdown text={artifact} />
          </details>
        )}
        {output && (
          <details open={exit_status !== 0}>
            <summary>The end of the output</summary>
            <pre class="preformatted">{output}</pre>
          </details>
        )}
      </div>
    </Section>
  );
}
