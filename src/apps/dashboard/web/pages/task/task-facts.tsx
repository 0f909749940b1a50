import type { Criterion } from "../../../../../desk/tasks/schema.ts";
import type { Task } from "../../../../../desk/tasks/task.ts";
import type { Gate, TaskDetail } from "../../../api/task/detail.ts";
import { CommandBox, Commit, Hint, withCode } from "../../parts/command.tsx";
import { Time, UsageText } from "../../parts/format.tsx";
import { Facts, Section } from "../../parts/layout.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { linkTo } from "../../parts/url.ts";

export function TaskFacts({ task, history, evidence }: TaskDetail) {
  const { assignee, coordinator, landed, run, pull_request: pull, issue } = task;

  return (
    <Facts
      facts={{
        Assignee: assignee ? <a href={linkTo.seat(assignee)}>{assignee}</a> : "Nobody yet",
        Coordinator: coordinator,
        Target: !landed && run?.target,
        Landed: landed && (
          <>
            <Commit id={landed.commit} /> on {landed.target}, <Time at={landed.at} />
          </>
        ),
        "Pull request": pull && <WebLink url={pull.url} label={`#${pull.number}, ${pull.state}`} />,
        Issue: issue && <WebLink url={issue.url} label={`#${issue.number}`} />,
        Evidence: evidence.length > 0 && evidence.join(" "),
        Usage: history.runs.length > 0 && <UsageText usage={history.usage} />,
      }}
    />
  );
}

function WebLink({ url, label }: { url: string; label: string }) {
  return url.startsWith("https://") ? (
    <a href={url} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  ) : (
    label
  );
}

/** The task's body, where it says more than the title. */
export function BriefSection({ title, body }: Pick<Task, "title" | "body">) {
  if (!body?.trim() || body.trim() === title) return null;

  return (
    <Section title="Brief">
      <div class="card padded">
        <Markdown text={body} />
      </div>
    </Section>
  );
}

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
