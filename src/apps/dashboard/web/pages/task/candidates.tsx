import "./candidates.css";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { TaskName } from "../../../../../commands/call/fields.ts";
import type { candidates } from "../../../api/decisions.ts";
import type { OutputOf } from "../../../api/query.ts";
import { useQuery } from "../../data.ts";
import { ActionButton, ActionError, useCanAct } from "../../parts/action.tsx";
import { CommandBox, Commit } from "../../parts/command.tsx";
import { countOf, formatCount, formatDuration, NONE, UsageText } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { linkTo } from "../../parts/url.ts";
import type { QueryError } from "../../request.ts";

type Row = OutputOf<typeof candidates>["rows"][number];

const FIGURES: Record<string, (row: Row) => ComponentChildren> = {
  Checks: (row) => <Checks {...row} />,
  Evidence: ({ evidence, dropped }) =>
    [...evidence, dropped && `Dropped: ${dropped}`].join(" ").trim() || NONE,
  "Others' tests": ({ rival_tests = [] }) =>
    rival_tests.map(({ of, result }) => `Candidate ${of}'s: ${result}`).join(", ") || NONE,
  "Reviewer's rank": ({ rank }) => rank ?? NONE,
  Change: ({ commit, added, removed }) =>
    commit ? (
      <>
        <Commit id={commit} /> +{formatCount(added)} −{formatCount(removed)}
      </>
    ) : (
      NONE
    ),
  Work: ({ rounds, duration_ms }) => `${countOf(rounds, "round")} in ${formatDuration(duration_ms)}`,
  Cost: ({ usage }) => <UsageText usage={usage} only="cost" />,
  "Closing words": ({ notes }) => (notes ? <Markdown text={notes} /> : NONE),
};

/** One column for each candidate of the task. Nothing, if it had none. */
export function Candidates({ project, id }: TaskName) {
  const { data } = useQuery<typeof candidates>("decisions/candidates", { project, id });
  const [refusal, setRefusal] = useState<QueryError>();
  const canAct = useCanAct();
  if (!data?.rows.length) return null;

  const { rows, why } = data;
  const line = (heading: string, cell: (row: Row) => ComponentChildren) => (
    <tr key={heading}>
      <th scope="row">{heading}</th>
      {rows.map((row) => (
        <td key={row.number}>{cell(row)}</td>
      ))}
    </tr>
  );
  const choice = ({ number, chosen, pick }: Row) => {
    if (!pick) return chosen ? <StateBadge state="passed" label="chosen" /> : NONE;
    if (!canAct) return <CommandBox command={pick.line} />;
    return (
      <div class="row">
        <ActionButton
          command="task pick"
          input={pick.input}
          saw={pick.saw}
          label={`Pick candidate ${number}`}
          onDone={() => setRefusal(undefined)}
          onRefused={setRefusal}
        />
      </div>
    );
  };
  const diff = ({ number, commit }: Row) =>
    commit ? (
      <a href={`${linkTo.task(project, id)}?candidate=${number}`}>Read candidate {number}'s diff</a>
    ) : (
      NONE
    );

  return (
    <Section title="Candidates" count={rows.length}>
      {why && <p class="muted">{why}</p>}
      <ActionError error={refusal} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll sideways, which a keyboard must be able to do */}
      <div class="card candidates" tabIndex={0}>
        <table aria-label="Candidates">
          <thead>
            <tr>
              <td />
              {rows.map(({ number, agent }) => (
                <th key={number} scope="col">
                  {number}. {agent}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {line("Choice", choice)}
            {Object.entries(FIGURES).map(([heading, cell]) => line(heading, cell))}
            {line("Diff", diff)}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function Checks({ atWork, commit, checks }: Row) {
  if (atWork) return <StateBadge state="running" />;
  return commit ? <StateBadge state={checks} /> : <span>No work</span>;
}
