import { mkdirSync } from "node:fs";
import type { LaunchRequest } from "../../agents/adapter.ts";
import { parseDuration } from "../../base/time.ts";
import { findProject } from "../../desk/projects/project.ts";
import { withWorktreePython } from "../../ecosystems/python-environment.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import { startProcess } from "../../process/start.ts";
import type { Lock } from "../../store/lock.ts";
import { confine, sandboxRequestFor } from "../confine.ts";
import { agentProgram } from "../confine-agent.ts";
import { agentEnvironment, type Environment } from "../environment.ts";
import { DEFAULT_TIMEOUT } from "../limits.ts";
import { portVariables } from "../ports.ts";
import type { AgentWork } from "../work.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import { requireAgent } from "./agents.ts";
import { assignmentOf, requireFitForJob } from "./assignment.ts";
import { caveatsOf } from "./caveats.ts";
import { rememberCheckout } from "./checkout-watch.ts";
import type { Try } from "./next-try.ts";
import { composePrompt, handOver } from "./prompt.ts";
import { requireMinimumVersion } from "./versions.ts";

const SANDBOX_LIMITS = `## Your sandbox

You work in a sandbox, and may run any command in it. You can write to your folder, the temporary folder and the package caches, and nowhere else. Git works on state of your own: \`git add\`, \`commit\` and \`stash\` are safe, but a stash, another branch, a tag, a hook or a change of config does not last. You cannot push, and the user's credentials and secret variables are withheld. If the work needs something that is withheld, do not try to get around that: name it in your answer.`;

/** Records a new attempt and starts its agent. */
export async function launchAgent(
  work: AgentWork,
  next: Try,
  workspace: Workspace,
  slot?: Lock,
): Promise<void> {
  const agent = requireAgent(work.desk, next.agent, work.env, { ephemeral: work.job.ephemeral });
  const { name, portfolio, registration, program, args, adapter } = agent;
  await requireFitForJob(work.desk, registration, work.job);
  await requireMinimumVersion(agent, work.env);

  const assignment = assignmentOf(work.job, name, registration);
  const { mode, model, effort } = assignment;
  for (const caveat of caveatsOf(work.desk, agent, work.job, work.env)) work.notice(caveat);

  await workspace.prepare();
  const [prompt] = await Promise.all([
    composePrompt(work, next, adapter, assignment),
    rememberCheckout(work),
  ]);

  const isInWorktree = work.job.place !== undefined && work.job.place.kind !== "folder";
  const ports = isInWorktree ? await portVariables(work.env, workspace.cwd) : {};
  const { site } = work.run;
  const inherited = agentEnvironment(work.env, site);
  const tools =
    site && isInWorktree ? await withWorktreePython(inherited, work.env, site, workspace.cwd) : inherited;

  work.beginAttempt(name, registration && portfolio);
  const { folder, job } = work;
  const { cwd, holds } = workspace;
  const env = { ...tools, ...jobVariables(work, cwd), ...ports };
  mkdirSync(folder, { recursive: true });

  const sandboxRequest = sandboxRequestFor(work, { purpose: "agent", worktree: cwd, folder });
  const confined = readGrants(sandboxRequest) !== undefined;
  const isToldLimits = confined && mode !== "read" && isInWorktree && !next.session;
  const input = handOver(isToldLimits ? `${prompt}\n${SANDBOX_LIMITS}\n` : prompt, adapter, folder);
  const request: LaunchRequest = {
    executable: program,
    args,
    cwd,
    env,
    mode,
    model,
    effort,
    allow: allowedCommands(work),
    scratch: folder,
    session: next.session?.id,
    confined,
  };
  const launch = adapter.launch(request);
  const timeoutMs = parseDuration(job.timeout ?? DEFAULT_TIMEOUT);
  const route = adapter.runtime === "command" ? "piped" : "direct";
  startProcess({
    folder,
    ...(confined
      ? await confine(sandboxRequest, agentProgram(sandboxRequest, agent, request, launch))
      : { argv: launch.argv, env: { ...env, ...launch.env } }),
    cwd,
    input,
    timeoutMs,
    holds: slot ? [...holds, slot] : holds,
    route,
  });
}

/** The project's list is read afresh, so that allowing a command and resuming is enough. */
function allowedCommands({ desk, job }: AgentWork): string[] {
  const project = job.project === undefined ? undefined : findProject(desk, job.project);
  const checks = job.place?.kind === "commit" ? (project?.check ?? []) : [];
  return [...new Set([...(job.allow ?? []), ...checks, ...(project?.allow ?? [])])];
}

function jobVariables({ job, desk }: AgentWork, cwd: string): Environment {
  return {
    PWD: cwd,
    DESKMOOT_JOB: job.id,
    DESKMOOT_ACTION: job.action,
    DESKMOOT_ATTEMPT: String(job.attempts.length),
    ATDD_WORKFLOW_ROOT: desk.root,
    ...(job.seat === undefined ? {} : { ATDD_WORKFLOW_SEAT: job.seat }),
  };
}
