import type { Criterion } from "../../../../../desk/tasks/schema.ts";
import type { TaskDetail } from "../../../api/task/detail.ts";
import { Commit } from "../../parts/commit.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";

const BADGES = {
  proven: { state: "proven", label: "has proof" },
  returned: { state: "unproven", label: "checked, then returned" },
  unproven: { state: "unproven", label: "no proof" },
};

export function Criteria({ criteria }: Pick<TaskDetail, "criteria">) {
  const proven = criteria.filter((criterion) => criterion.standing === "proven");

  return (
    <Section title="Criteria" aside={`${proven.length} of ${criteria.length} with proof`}>
      <ol class="card plain-list divided">
        {criteria.map((criterion, index) => (
          <li key={index} class="criterion">
            <Markdown text={criterion.text} />
            <StateBadge {...BADGES[criterion.standing]} />
            {criterion.proof?.trim() && <Proof {...criterion} />}
          </li>
        ))}
      </ol>
    </Section>
  );
}

function Proof({ proof = "", run }: Criterion) {
  return (
    <div class="criterion-proof muted small">
      <div title={proof}>
        <Markdown text={abridged(proof)} />
      </div>
      {run && (
        <p>
          <code>{run.command}</code> exited {run.exit_status} on <Commit id={run.commit} />, in the assignee's
          worktree.
        </p>
      )}
    </div>
  );
}

/** The proof that a run writes spells out its commit and the path of each log, which the rounds show better. */
function abridged(proof: string): string {
  return proof.replace(
    /(Checked by Deskmoot on \w{7})\w*(:.*)/s,
    (_, start: string, checks: string) => start + checks.replace(/ \(log [^)\n]*\)/g, ""),
  );
}
