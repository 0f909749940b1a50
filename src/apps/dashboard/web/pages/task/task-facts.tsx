import type { TaskDetail } from "../../../api/task/detail.ts";
import { linkTo } from "../../links.ts";
import { Commit } from "../../parts/commit.tsx";
import { Facts } from "../../parts/facts.tsx";
import { Time } from "../../parts/time.tsx";
import { Usage } from "../../parts/usage.tsx";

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
        Usage: history.runs.length > 0 && <Usage usage={history.usage} />,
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
