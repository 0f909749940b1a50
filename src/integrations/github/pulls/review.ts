import { Refusal } from "../../../base/refusal.ts";
import type { Context } from "../../../engine/context.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import type { FetchedPull, PullToFetch } from "../../../features/run/pull-request-host.ts";
import { fetchBranch, fetchRefs } from "../../../git/remote.ts";
import { resolveCommit } from "../../../git/repository.ts";
import { gitHubOf } from "./github.ts";

const NO_GITHUB = ["github-repository", "github-host", "github-token"];

/** Nothing shows that the checkout holds "PR #12", so it never stands in for one that cannot be fetched. */
export async function fetchForReview(
  open: OpenProject,
  asked: PullToFetch,
  context: Context,
): Promise<FetchedPull> {
  try {
    return await fetchPull(open, asked, context);
  } catch (error) {
    if (!(asked.isMentioned && error instanceof Refusal && NO_GITHUB.includes(error.code))) throw error;
    const byName =
      "name the change: --branch <branch>, --range <from>..<to>, or --base <branch> for your checkout";
    throw new Refusal(
      error.code,
      `Pull request #${asked.number} cannot be fetched for review. ${error.message}`,
      {
        hint: `${error.hint ?? "Set GitHub up for this repository."}\nor ${byName}`,
      },
    );
  }
}

async function fetchPull(
  { project }: OpenProject,
  { number, trustFork }: PullToFetch,
  context: Context,
): Promise<FetchedPull> {
  const { repository, remote = "origin" } = project;
  const { env, signal, note } = context;

  const github = await gitHubOf(project, context);
  const { url, title, body, fork, state, head, base } = await github.getPull(number, { settle: false });
  const tip = await fetchBranch(repository, { remote, branch: base.branch }, { env, signal });
  await fetchRefs(repository, remote, [`refs/pull/${number}/head`], { env, signal });
  if (!(await resolveCommit(repository, head.commit))) {
    throw new Refusal("head-moved", `Pull request #${number} changed while it was being fetched.`, {
      hint: "Repeat the command.",
    });
  }

  const quarantined = fork && !trustFork;
  if (quarantined) {
    note(`#${number} comes from a fork, so agents get only its diff. --trust-fork checks out its files.`);
  }

  // The branch that a pull request was merged into holds all of it by now.
  const from = (state === "open" && tip) || base.commit;
  return { number, url, title, body, from, head: head.commit, quarantined };
}
