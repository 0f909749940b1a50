import { realpathSync } from "node:fs";
import { UsageError } from "../../base/refusal.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import { findProjectFor, type OpenProject, openProject } from "../../engine/projects/projects.ts";
import { newRunId, type RunSpec, type Site } from "../../engine/records/run.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { titleOf } from "../tasks/open-task.ts";
import type { Asked, AskOptions } from "./flow.ts";

interface Caller {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

type AskRequest = Omit<AskOptions, "commit"> & { repo?: string; workflow?: string };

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

export async function planAsking(desk: Store, request: AskRequest, caller: Caller): Promise<RunSpec> {
  const { agents, timeout, repo, workflow } = request;
  const { prompt, input, title } = askedTexts(request.prompt, request.input);

  const open = await projectAround(desk, repo, caller);
  for (const { name } of agents) requireAgent(desk, name, caller.env, { project: open?.project.project });

  const options: AskOptions = { agents, prompt, input, commit: open?.repository.head, timeout };
  return {
    id: newRunId(),
    flow: "ask",
    title,
    workflow,
    project: open?.project.project,
    site: open && readingSite(open),
    options,
  };
}

export async function projectAround(
  desk: Store,
  repo: string | undefined,
  caller: Caller,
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
