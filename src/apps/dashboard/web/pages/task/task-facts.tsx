import type { Criterion } from "../../../../../desk/tasks/schema.ts";
import type { Task } from "../../../../../desk/tasks/task.ts";
import type { TaskDetail } from "../../../api/task/detail.ts";
import { linkTo } from "../../links.ts";
import { Commit } from "../../parts/command.tsx";
import { Facts, Section } from "../../parts/layout.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { Time } from "../../parts/time.tsx";
import { UsageText } from "../../parts/usage.tsx";

export function TaskFacts({ task, history }: TaskDetail) {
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
