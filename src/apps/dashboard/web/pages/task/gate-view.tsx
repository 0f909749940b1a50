import type { Gate } from "../../../api/task/detail.ts";
import { CommandBox, Commit, Hint, withCode } from "../../parts/command.tsx";
import { Section } from "../../parts/layout.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";

/** `next` is on the page already, so it is not repeated. */
export function GateView({ gate, next }: { gate: Gate; next?: string }) {
  const { missing, askGitHub, commit, target } = gate;
  const isNew = (hint: string | undefined, index: number): hint is string =>
    hint !== undefined && hint !== next && missing.findLastIndex((each) => each.hint === hint) === index;

  return (
    <Section title="Gate" aside={<Verdict {...gate} />}>
      <ul class="card plain-list divided">
        {missing.map(({ message, hint }, index) => (
          <li key={message} class="stack">
            <p>{withCode(message)}</p>
            {isNew(hint, index) && <Hint text={hint} />}
          </li>
        ))}
        {missing.length === 0 && commit && (
          <li>
            Nothing here keeps <Commit id={commit} /> from landing on <code>{target}</code>.
          </li>
        )}
        {askGitHub && (
          <li class="stack">
            <p class="muted">
              The pull request's checks and reviews count too. This page does not ask GitHub.
            </p>
            <CommandBox command={askGitHub} />
          </li>
        )}
      </ul>
    </Section>
  );
}

function Verdict({ missing, askGitHub }: Gate) {
  if (missing.length > 0) return <StateBadge state="blocked" label="shut" />;
  return askGitHub ? (
    <StateBadge state="pending" label="up to GitHub" />
  ) : (
    <StateBadge state="passed" label="open" />
  );
}
