import type { Concern } from "../../../../../features/status/attention.ts";
import { Hint } from "../../parts/hint.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";

export function Concerns({ concerns }: { concerns: Concern[] }) {
  return (
    <ul class="card plain-list divided">
      {concerns.map(({ kind, subject, title, reason, next }) => (
        <li key={`${kind} ${subject}`} class="stack">
          <div class="row">
            <StateBadge state={kind} />
            <strong>{title ?? subject}</strong>
          </div>
          {reason && <p class="muted">{reason}</p>}
          <Hint text={next} />
        </li>
      ))}
    </ul>
  );
}
