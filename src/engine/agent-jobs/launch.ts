import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { LaunchRequest } from "../../agents/adapter.ts";
import { needsOf } from "../../agents/adapters.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { parseDuration } from "../../base/time.ts";
import { firstFew } from "../../base/wording.ts";
import { recordFoldersIn } from "../../desk/locate.ts";
import { findProject } from "../../desk/projects/project.ts";
import { withWorktreePython } from "../../ecosystems/python-environment.ts";
import { changedByHand } from "../../git/log.ts";
import { checkoutFingerprint, type Fingerprint } from "../../git/status.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import { copiedLogin } from "../../process/sandbox/login-copies.ts";
import type { Started } from "../../process/sandbox/rules.ts";
import { startProcess } from "../../process/start.ts";
import type { Lock } from "../../store/lock.ts";
import { createWhole } from "../../store/write.ts";
import { DEFAULT_TIMEOUT } from "../limits.ts";
import { agentProgram, confine, sandboxRequestFor } from "../programs/confine.ts";
import { agentEnvironment, type Environment, portVariables } from "../programs/environment.ts";
import { jobFolder } from "../records/job.ts";
import type { AgentWork, Work } from "../work.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import type { Try } from "./admission.ts";
import { requireAgent } from "./agents.ts";
import { assignmentOf, caveatsOf, requireFitForJob } from "./assignment.ts";
import { copyAttachments, requireAttachments } from "./attachments.ts";
import { composePrompt, handOver, needsOnlyWords } from "./prompt.ts";
import { noteGiven, steeringBeyond, steeringFile } from "./steering.ts";
import { requireMinimumVersion } from "./versions.ts";
import { setSettingsAside } from "./worktree-settings.ts";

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
  requireAttachments(work);
  const words = steeringBeyond(work, next.session?.heard);
  const hasSeenImages = needsOnlyWords(work, next);
  const [prompt] = await Promise.all([
    composePrompt(work, next, adapter, assignment, words),
    rememberCheckout(work),
  ]);

  const isInWorktree = work.job.place !== undefined && work.job.place.kind !== "folder";
  const ports = isInWorktree ? await portVariables(work.env, workspace.cwd) : {};
  const { site } = work.run;
  const inherited = agentEnvironment(work.env, site);
  const tools =
    site && isInWorktree ? await withWorktreePython(inherited, work.env, site, workspace.cwd) : inherited;

  work.beginAttempt(name, registration && portfolio, adapter.runtime);
  noteGiven(work, next.session, words);
  const { folder, job } = work;
  const { cwd, holds } = workspace;
  const env = { ...tools, ...jobVariables(work, cwd), ...ports };
  mkdirSync(folder, { recursive: true });

  const sandboxRequest = sandboxRequestFor(work, { purpose: "agent", worktree: cwd, folder });
  const confined = readGrants(sandboxRequest) !== undefined;
  const isToldLimits = confined && mode !== "read" && isInWorktree && !next.session;
  const { files, listing } = copyAttachments(work) ?? {};
  const isReaders = job.place?.kind === "commit" && (job.autonomy ?? "read") === "read";
  const renamed = adapter.loadsFolderSettings && isReaders && setSettingsAside(cwd);
  const sections = [listing, renamed, isToldLimits && SANDBOX_LIMITS].flatMap((part) =>
    part ? `\n${part}\n` : [],
  );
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
    attached: files && hasSeenImages ? { ...files, images: [] } : files,
    steeringFile: steeringFile(work),
  };
  const launch = adapter.launch(request);
  const input = handOver(prompt + sections.join(""), adapter, folder);
  const timeoutMs = parseDuration(job.timeout ?? DEFAULT_TIMEOUT);
  const route = adapter.runtime === "command" ? "piped" : "direct";

  function inSandbox(): Promise<Started> {
    const { needs = [], ...rest } = agentProgram(sandboxRequest, agent, request, launch);
    const logins = needsOf(adapter, request).folders.flatMap(({ path, guardedLogin }) =>
      guardedLogin ? copiedLogin(resolve(path, guardedLogin), folder) : [],
    );
    return confine(sandboxRequest, { ...rest, needs: [...needs, ...logins] });
  }

  startProcess({
    folder,
    ...(confined ? await inSandbox() : { argv: launch.argv, env: { ...env, ...launch.env } }),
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

const NAMED_FILES = 10;

function noteFile({ desk, job }: Work): string {
  return jobFolder(desk, job.id, "checkout.json");
}

/** Without a sandbox, an agent can write to the user's checkout by its absolute path. We can only tell of that. */
export async function rememberCheckout(work: Work): Promise<void> {
  const checkout = work.run.site?.checkout;
  if (!checkout || !existsSync(checkout) || existsSync(noteFile(work))) return;
  const isConfined = readGrants({ desk: work.desk, env: work.env, project: work.run.project }) !== undefined;
  if (isConfined && work.job.place?.kind !== "folder") return;
  createWhole(noteFile(work), JSON.stringify(await checkoutFingerprint(checkout)));
}

export async function reportCheckoutChanges(work: Work): Promise<void> {
  const { site } = work.run;
  if (!site || !existsSync(site.checkout) || !existsSync(noteFile(work))) return;

  const before = JSON.parse(readFileSync(noteFile(work), "utf8")) as Fingerprint;
  const ours = [realPath(site.worktrees), ...recordFoldersIn(work.desk)];
  const changed = (await changesSince(site.checkout, before)).filter(
    (path) => !ours.some((folder) => isWithin(folder, join(site.checkout, path))),
  );
  if (changed.length === 0) return;

  work.notice(
    `Your checkout changed while ${work.job.agent} worked: ${firstFew(changed, NAMED_FILES)}. If that was not you, look at it; nothing was reverted.`,
  );
}

async function changesSince(checkout: string, before: Fingerprint): Promise<string[]> {
  const after = await checkoutFingerprint(checkout);
  const edited = Object.keys({ ...before.stamps, ...after.stamps }).filter(
    (path) => before.stamps[path] !== after.stamps[path],
  );
  if (before.head === after.head) return edited;

  // A branch without commits has no history to read.
  const committed = await changedByHand(checkout, before.head, after.head).catch(() => []);
  return [...new Set([...edited, ...committed])];
}
