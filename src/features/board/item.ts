import { join } from "node:path";
import { slug } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { OPTIONAL_WRITING } from "../../engine/agent-jobs/wording.ts";
import type { Context } from "../../engine/context.ts";
import { type OpenProject, openProject } from "../../engine/projects/projects.ts";
import { isWriting, type Prompt } from "../../engine/records/agent-job.ts";
import type { AgentSpec, Job } from "../../engine/records/job-schema.ts";
import { newRunId, type RunSpec, readRun } from "../../engine/records/run.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { resolvePolicy } from "../tasks/policy.ts";
import { withStartingFolder } from "../tasks/policy-flags.ts";
import { sameType } from "./claim.ts";

export interface Item {
  title: string;
  body: string | undefined;
  type: string;
  priority: number;
  needs: Job[];
  agent: string | undefined;
  timeout: string | undefined;
  retry: number | undefined;
  workflow: string | undefined;
  repo: string | undefined;
  by: string | undefined;
  parent: string | undefined;
}

type Caller = Pick<Context, "cwd" | "env">;

interface Records {
  run: RunSpec;
  job: AgentSpec;
}

const SLUG_LENGTH = 32;

/** The run and the job that an item becomes. */
export async function planItem(desk: Store, item: Item, caller: Caller): Promise<Records> {
  const { title, type, priority, agent, timeout, retry, workflow, by, parent } = item;
  const writes = sameType("code", type);
  const run: RunSpec = { id: newRunId(), flow: "board", title, workflow, board: true, options: { by } };
  const job: AgentSpec = {
    key: "item",
    name: title,
    action: writes ? "implement" : "ask",
    board: true,
    ...{ title, type, priority, agent, timeout, retry, parent },
    any_agent: agent === undefined || undefined,
    needs: item.needs.map(({ id }) => id),
    prompt: promptOf(item, writes),
  };

  const withCode = item.needs.filter((need) => hasCode(desk, need));
  const repo = item.repo ?? withCode[0]?.project;
  const mayWrite = !writes && !sameType("review", type);
  const usesRepository =
    writes || repo !== undefined || (mayWrite && (await findRepository(caller.cwd))?.head);
  if (!usesRepository) {
    return { run, job: { ...job, place: { kind: "folder", path: caller.cwd } } };
  }

  const open = await openProject(desk, repo, caller);
  requireOneRepository(open, withCode);
  return onRepository({ run, job }, open, mayWrite, { ...caller, repo });
}

function hasCode(desk: Store, { code, result, root: runId }: Job): boolean {
  const mayGiveCommit = result ? result.commit !== undefined : code !== undefined;
  return mayGiveCommit && readRun(desk, runId).site !== undefined;
}

function requireOneRepository({ project }: OpenProject, needs: Job[]): void {
  const foreign = needs.find((need) => need.project !== project.project);
  if (!foreign) return;
  throw new Refusal(
    "other-repository",
    `Job ${foreign.id} works on the code of ${foreign.project}, which an item of ${project.project} cannot take.`,
    { hint: "Depend only on jobs of one repository, or on jobs that have no code." },
  );
}

async function onRepository(
  { run, job }: Records,
  open: OpenProject,
  mayWrite: boolean,
  caller: Caller & { repo?: string },
): Promise<Records> {
  const { head, branch: target, checkout } = open.repository;
  const writes = isWriting(job.action);
  if (head === undefined || (writes && target === undefined)) {
    throw new Refusal("no-branch", `${checkout} is not on a branch that has a commit to start from.`, {
      hint: "Switch to a branch, and commit if it is empty.",
    });
  }

  const own = await withStartingFolder({}, open, caller);
  const { site, checks, allow } = await resolvePolicy(open, own, head, caller.env);
  const placed = { ...run, project: open.project.project, site };
  if (!writes && !mayWrite) return { run: placed, job: { ...job, code: { start: head } } };

  const name = `${slug(run.title, "item", SLUG_LENGTH)}-${run.id.slice(-6)}`;
  const worktree = join(site.worktrees, `board-${name}`);
  const write = {
    branch: `deskmoot/board/${name}`,
    worktree,
    target: target ?? head,
    message: run.title,
    checks,
  };
  if (writes) return { run: placed, job: { ...job, allow, code: { start: head, write } } };

  const prompt = [...(job.prompt ?? []), { guidance: OPTIONAL_WRITING }];
  return { run: placed, job: { ...job, allow, prompt, code: { start: head, write, optional: true } } };
}

function promptOf({ title, body, needs }: Item, writes: boolean): Prompt {
  return [
    title,
    ...(body ? [body] : []),
    ...(writes
      ? [{ guidance: "Make the change in your folder. What you leave there is committed for you." }]
      : []),
    ...needs.flatMap(({ id, name }) => [`## Result from ${name}`, { result: id }]),
  ];
}
