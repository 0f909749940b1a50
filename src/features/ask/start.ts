import { realpathSync } from "node:fs";
import { UsageError } from "../../base/refusal.ts";
import { durationText } from "../../base/time.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { findProjectFor, type OpenProject, openProject } from "../../engine/projects/projects.ts";
import { newRunId, type Site } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { beginRun, driveRun } from "../../engine/runner/drive-run.ts";
import { labelOfCall } from "../../engine/runs/label.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { titleOf } from "../tasks/open-task.ts";
import { requireAnswer } from "./answer.ts";
import type { Asked, AskOptions } from "./flow.ts";

const PATIENCE_MS = 5000;

interface AskRequest {
  agents: string[];
  prompt?: string;
  /** What stands in for stdin. */
  input?: string;
  repo?: string;
  workflow?: string;
  /** In milliseconds. */
  timeout?: number;
  detach: boolean;
}

/** Asks each agent with the answer of the one before it, and gives the report that holds the last answer. */
export async function askInTurn(given: AskRequest, context: Context): Promise<RunReport> {
  const desk = await context.desk({ create: true });
  const workflow = labelOfCall(desk, given.workflow, context);
  const agents = agentsToAsk(desk, given.agents, context.env);
  const { prompt, input, title } = askedTexts(given.prompt, given.input ?? (await pipedInput(context)));

  const open = await projectAround(desk, given.repo, context);
  const project = open?.project.project;
  for (const { name } of agents) requireAgent(desk, name, context.env, { project });

  const timeout = durationText(given.timeout);
  const options: AskOptions = { agents, prompt, input, commit: open?.repository.head, timeout };
  const spec = {
    id: newRunId(),
    flow: "ask",
    title,
    workflow,
    project,
    site: open && readingSite(open),
    options,
  };
  return requireAnswer(await driveRun(context, desk, await beginRun(context, desk, spec), given), given);
}

/** A pipe that nobody will write to looks just like one behind a slow agent, so the wait is only explained. */
export async function pipedInput(context: Context): Promise<string> {
  const explain = (): void =>
    context.note("Waiting for stdin to end. If no input is coming, add </dev/null.");
  const timer = setTimeout(explain, PATIENCE_MS);
  try {
    return await context.stdin();
  } finally {
    clearTimeout(timer);
  }
}

/** Refuses unless every one of them can work, so that none is paid for in vain. */
export function agentsToAsk(desk: Store, names: string[], env: NodeJS.ProcessEnv): Asked[] {
  if (names.length === 0) throw new UsageError("Name at least one agent.");
  return names.map((name) => ({
    name,
    filter: requireAgent(desk, name, env, { action: "ask" }).adapter.runtime === "command",
  }));
}

export function askedTexts(...given: [prompt?: string, input?: string]): {
  prompt?: string;
  input?: string;
  title: string;
} {
  const [prompt, input] = given.map((text) => (text?.trim() ? text : undefined));
  const subject = prompt ?? input;
  if (subject !== undefined) return { prompt, input, title: titleOf(subject) };
  throw new UsageError("There is nothing to ask: both the prompt and stdin are empty.");
}

export async function projectAround(
  desk: Store,
  repo: string | undefined,
  caller: Pick<Context, "cwd" | "env">,
): Promise<OpenProject | undefined> {
  if (repo !== undefined) return openProject(desk, repo, caller);

  const repository = await findRepository(caller.cwd);
  if (!repository) return undefined;

  // A Desk that became a project this way would no longer be committed.
  const isDesk = repository.checkout === realpathSync(desk.root);
  if (isDesk && !(await findProjectFor(desk, undefined, caller.cwd))) return undefined;
  return openProject(desk, undefined, caller);
}

/** A reader needs nothing copied or installed. */
export function readingSite({ project, repository }: OpenProject): Site {
  return {
    repository: project.repository,
    checkout: repository.checkout,
    worktrees: project.worktree_root,
    copy: [],
    setup: [],
    teardown: [],
  };
}
