import type { ShownSeat } from "../../../api/seats.ts";
import { Facts } from "../../parts/facts.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { Time } from "../../parts/time.tsx";

export function SeatFacts({ seat, activity, unprojected }: ShownSeat) {
  const { runtime, retired } = seat ?? {};
  const pane = runtime?.addresses[runtime.application];
  const paneName = typeof pane === "object" ? `${pane.session} ${pane.pane}` : pane;

  const facts = {
    Role: seat?.role ?? "None on record",
    Agent: runtime?.model ?? seat?.agent,
    Host: runtime ? [runtime.application, paneName].filter(Boolean).join(" ") : "Not attached",
    Wake: runtime && (runtime.wake ?? "host"),
    Activity: activity && (
      <>
        <StateBadge state={activity.state} /> Pi with {activity.model}, process {activity.pid}, heartbeat{" "}
        <Time at={activity.heartbeat_at} />
      </>
    ),
    Branch: seat && <code>{seat.branch}</code>,
    Worktree: seat && <code>{seat.worktree}</code>,
    Retired: retired && (
      <>
        <Time at={retired.completed_at} />: {retired.summary}
      </>
    ),
  };

  return (
    <Section title="Seat and host">
      {unprojected && <p class="notice tone-warn">Unprojected: {unprojected}</p>}
      <div class="card padded">
        <Facts facts={facts} />
      </div>
    </Section>
  );
}

export function SeatCheckpoint({ checkpoint }: ShownSeat) {
  return (
    <Section title="Checkpoint" aside={<Time at={checkpoint?.updated_at} />}>
      {checkpoint ? (
        <div class="card padded stack">
          <Markdown text={checkpoint.summary} />
          <Facts facts={{ Next: checkpoint.next_action, See: checkpoint.references?.join(", ") }} />
        </div>
      ) : (
        <p class="muted">
          None yet. Its agent notes where the work stands with <code>deskmoot checkpoint</code>.
        </p>
      )}
    </Section>
  );
}

export function SeatHandover({ handover }: ShownSeat) {
  if (!handover) return null;

  return (
    <Section title="Handover" aside={<Time at={handover.recorded_at} />}>
      <pre class="preformatted">{handover.text}</pre>
    </Section>
  );
}
