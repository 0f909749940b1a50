import type { ComponentChildren } from "preact";
import type { MissionLog } from "../../../api/workflow/mission-log.ts";
import { EmptyState } from "../../parts/empty-state.tsx";
import { PageHeader } from "../../parts/page-header.tsx";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { Time } from "../../parts/time.tsx";
import { Unreadable } from "../../parts/unreadable.tsx";
import { Journal } from "./journal.tsx";
import { ResumeCard } from "./resume-card.tsx";
import { RunCard } from "./run-card.tsx";
import { StageSection } from "./stage-graph.tsx";
import { Totals } from "./totals.tsx";

interface Props {
  log: MissionLog;
  back?: { href: string; label: string };
  /** What follows each list, to say that there is more. */
  olderRuns?: ComponentChildren;
  olderNotes?: ComponentChildren;
}

/** It fetches nothing, so the page and the exported report are the same. */
export function MissionLogView({ log, back, olderRuns, olderNotes }: Props) {
  const { label, description, state, status, projects, last_activity, plan, handoff, faults } = log;

  return (
    <div class="column">
      <PageHeader
        title={label}
        badge={<StateBadge state={state} />}
        summary={description !== label && description}
        back={back}
      >
        <div class="mission-meta">
          {status && <span class="count">status: {status.replaceAll("_", " ")}</span>}
          {projects.length > 0 && <span>{projects.join(", ")}</span>}
          {last_activity && (
            <span>
              Last activity <Time at={last_activity} />
            </span>
          )}
        </div>
      </PageHeader>

      <Unreadable faults={faults} />
      {state !== "defined" && <Totals log={log} />}
      {plan && <StageSection plan={plan} />}

      {state === "defined" ? (
        <EmptyState title="It has not run yet" command={`deskmoot workflow run ${label}`}>
          Its stages are in <code>{log.definition}</code>.
        </EmptyState>
      ) : (
        <div class="with-aside">
          <Section title="Runs" count={log.run_count}>
            {log.runs.map((run) => (
              <RunCard key={run.id} run={run} />
            ))}
            {olderRuns}
          </Section>
          <div class="column">
            {handoff && <ResumeCard handoff={handoff} />}
            <Section title="Journal" count={log.note_count}>
              <Journal label={label} notes={log.notes} />
              {olderNotes}
            </Section>
          </div>
        </div>
      )}
    </div>
  );
}
