import { found, type Schemas, type State, type StoredWorkflowRun } from "./state.ts";

/** Of a run's forty fields, only these. */
export function workflowRun(state: State, stored: StoredWorkflowRun): Schemas["workflow-run"] {
  const { id, commit, workflow, path = `.github/workflows/${workflow}.yml`, conclusion } = stored;
  return {
    id,
    name: `Workflow ${workflow}`,
    path,
    check_suite_id: id,
    head_sha: commit,
    workflow_id: workflow,
    event: stored.event ?? "pull_request",
    status: stored.status ?? (conclusion ? "completed" : "in_progress"),
    conclusion,
    run_attempt: stored.attempt ?? 1,
    run_started_at: stored.startedAt ?? "2019-01-01T00:00:00Z",
    html_url: `${state.url}/${state.owner}/${state.repo}/actions/runs/${id}`,
  } as Schemas["workflow-run"];
}

export function annotations(state: State, id: string): Schemas["check-annotation"][] {
  const run = found(state.runs.find((each) => each.id === Number(id)));
  return (run.annotations ?? []).map(({ path, line = 1, message }) => ({
    ...{ path, message, start_line: line, end_line: line, start_column: null, end_column: null },
    ...{ annotation_level: "failure", title: "", raw_details: "", blob_href: "" },
  }));
}

/** As the runner stores it: with a byte order mark, and the time before each line. */
export function jobLog(state: State, id: string): string {
  const lines = found(state.runs.find((each) => each.id === Number(id))?.log).split("\n");
  return `\uFEFF${lines.map((line) => `2020-01-01T00:00:00.1234567Z ${line}`).join("\n")}\n`;
}
