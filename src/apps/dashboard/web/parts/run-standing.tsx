import type { RunStanding } from "../../../../features/history/run-standing.ts";
import { Markdown } from "./markdown.tsx";
import { StateBadge } from "./state-badge.tsx";

/** What became of a run since it stopped, and its verdict with the findings. */
export function RunOutcome({ run: { sequel, verdict } }: { run: Pick<RunStanding, "sequel" | "verdict"> }) {
  if (!sequel && !verdict) return null;

  return (
    <div class="stack">
      {sequel && <Markdown text={sequel.text} />}
      {verdict && (
        <div class="row">
          <strong>Verdict</strong>
          <StateBadge state={verdict.decision} />
        </div>
      )}
      {verdict?.summary && <Markdown text={verdict.summary} />}
      {verdict && verdict.findings.length > 0 && (
        <ul aria-label="Findings">
          {verdict.findings.map((finding, index) => (
            <li key={index}>
              <Markdown text={finding} />
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
