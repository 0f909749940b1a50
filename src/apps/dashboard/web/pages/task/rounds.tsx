import type { ComponentChildren } from "preact";
import type { TaskDetail } from "../../../api/task/detail.ts";
import type { Round, RoundStep } from "../../../api/task/rounds.ts";
import { Commit } from "../../parts/command.tsx";
import { countOf, Time, UsageText } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { Unreadable } from "../../parts/loaded.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { RunOutcome } from "../../parts/run-standing.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { StandingBadge, WorkTime } from "../job/standing.tsx";
import { FindingNote } from "../review/diff-view.tsx";

/** A report has no pages to link to, and gives none. */
interface Links {
  job(id: string): string;
  diff(round: number): string;
}

const VERDICTS = { APPROVE: "approved", RETURN: "changes_requested", ESCALATE: "escalated" };

export function Rounds({ detail: { history, otherReviews }, links }: { detail: TaskDetail; links?: Links }) {
  const count = history.runs.reduce((sum, run) => sum + run.rounds.length, 0);

  return (
    <Section title="Rounds" count={count}>
      {history.runs.length === 0 && <p class="muted">No run has worked on this task.</p>}
      {history.runs.map((run) => (
        <Run key={run.id} run={run} links={links} />
      ))}
      <Unreadable faults={history.faults} />
      {otherReviews.length > 0 && <OtherReviews reviews={otherReviews} />}
    </Section>
  );
}

function Run({ run, links }: { run: TaskDetail["history"]["runs"][number]; links?: Links }) {
  return (
    <div class="card divided">
      <div class="row task-run">
        <MaybeLink href={links?.job(run.id)}>
          <code>{run.id}</code>
        </MaybeLink>
        <StateBadge state={run.standing} />
        <span class="muted small">
          <Time at={run.created_at} />
        </span>
        <span class="section-aside">
          <UsageText usage={run.usage} />
        </span>
      </div>
      {run.steps.length > 0 && (
        <ol class="plain-list stack">
          {run.steps.map((step) => (
            <StepView key={step.job} step={step} href={links?.job(step.job)} />
          ))}
        </ol>
      )}
      {run.rounds.map((round) => (
        <RoundView key={round.number} round={round} links={links} />
      ))}
      <RunOutcome run={run} />
      {run.reason && (
        <div class="muted">
          <Markdown text={run.reason} />
        </div>
      )}
    </div>
  );
}

function RoundView({ round: { number, commit, base, steps }, links }: { round: Round; links?: Links }) {
  return (
    <div class="round">
      <div class="round-name">
        <h3>Round {number}</h3>
        {commit && (
          <span class="muted">
            <Commit id={commit} />
          </span>
        )}
        {links && commit && base && (
          <a class="small" href={links.diff(number)} aria-label={`Diff of round ${number}`}>
            Diff
          </a>
        )}
      </div>
      <ol class="plain-list stack">
        {steps.map((step) => (
          <StepView
            key={step.job}
            step={step}
            href={links?.job(step.job)}
            diff={commit && base ? links?.diff(number) : undefined}
          />
        ))}
      </ol>
    </div>
  );
}

function StepView({ step, href, diff }: { step: RoundStep; href?: string; diff?: string }) {
  return (
    <li class="round-step">
      <div class="row">
        <strong>
          <MaybeLink href={href}>{step.isTurn ? step.action : step.name}</MaybeLink>
        </strong>
        <StandingBadge job={step} />
        {step.agent && <span class="muted">{step.agent}</span>}
        {step.command && <code class="muted">{step.command}</code>}
        {step.duration_ms !== null && (
          <span class="section-aside">
            <WorkTime job={step} />
          </span>
        )}
      </div>
      {step.summary && !step.output && <Markdown text={step.summary} />}
      {step.output && (
        <details class="round-output">
          <summary>{step.summary} The end of its output</summary>
          <pre class="preformatted">{step.output}</pre>
        </details>
      )}
      {step.findings.map((finding, index) => (
        <FindingNote key={index} finding={finding} diff={diff} />
      ))}
      {step.findingsLeftOut > 0 && (
        <p class="muted">
          Left out: {countOf(step.findingsLeftOut, "more finding")} of job {step.job}.
        </p>
      )}
    </li>
  );
}

function OtherReviews({ reviews }: { reviews: TaskDetail["otherReviews"] }) {
  return (
    <div class="card divided">
      <h3 class="task-run">Other reviews</h3>
      {reviews.map(({ id, reviewer, result, delivery_head, created_at }) => (
        <div key={id} class="round-step">
          <div class="row">
            <strong>{reviewer.model}</strong>
            <StateBadge state={result ? VERDICTS[result.decision] : "pending"} />
            <Commit id={delivery_head} />
            <span class="section-aside">
              <Time at={created_at} />
            </span>
          </div>
          {result && <Markdown text={result.rationale} />}
        </div>
      ))}
    </div>
  );
}

function MaybeLink({ href, children }: { href?: string; children: ComponentChildren }) {
  return href ? <a href={href}>{children}</a> : <span>{children}</span>;
}
