import { Refusal } from "../../../base/refusal.ts";
import { short } from "../../../base/wording.ts";
import { type Task, taskName } from "../../../desk/tasks/task.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import type { RemoteStart } from "../../../features/run/pull-request-host.ts";
import { fetchBranch } from "../../../git/remote.ts";
import { branchTip, isAncestor, mergeBase } from "../../../git/repository.ts";

export async function planPullRequest(
  { project }: OpenProject,
  { task, target, branch }: { task: Task; target: string; branch: string },
  env: NodeJS.ProcessEnv,
): Promise<RemoteStart> {
  const { repository, remote = "origin", github: settings } = project;
  const { openGitHub } = await import("../api/client.ts");
  await openGitHub({ repository, remote, settings, env });

  const start = await fetchTarget(repository, remote, target, { env });
  const tip = await branchTip(repository, branch);
  if (tip === undefined) return { remote, start };

  if (task.pull_request?.state !== "open") {
    if (!(await carriesUnpushed(repository, { tip, target, start }))) return { remote, start };
    throw new Refusal(
      "unpushed",
      `${taskName(task)} builds on commits of ${target} that ${remote} lacks, and its pull request would publish them.`,
      { hint: `Push ${target} first, or rebase ${branch} onto ${short(start)}.` },
    );
  }

  const theirs = await fetchBranch(repository, { remote, branch }, { env });
  const isNew = theirs !== undefined && !(await isAncestor(repository, theirs, tip));
  // Commits that the target holds already came there by a merge of the pull request.
  const incoming = isNew && !(await isAncestor(repository, theirs, start)) ? theirs : undefined;
  return { remote, start, incoming };
}

export async function fetchTarget(
  repository: string,
  remote: string,
  target: string,
  connection: { env: NodeJS.ProcessEnv; signal?: AbortSignal },
): Promise<string> {
  const tip = await fetchBranch(repository, { remote, branch: target }, connection);
  if (tip) return tip;
  throw new Refusal("no-branch", `${remote} has no branch ${target} for a pull request to go to.`, {
    hint: "Push it first, or name another target with --base.",
  });
}

async function carriesUnpushed(
  repository: string,
  { tip, target, start }: { tip: string; target: string; start: string },
): Promise<boolean> {
  const local = await branchTip(repository, target);
  const shared = local && (await mergeBase(repository, local, tip));
  return shared !== undefined && !(await isAncestor(repository, shared, start));
}
