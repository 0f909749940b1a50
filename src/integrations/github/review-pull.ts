import { Refusal } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Pointer } from "../../features/delegation/change.ts";
import { fetchBranch, fetchRefs } from "../../git/remote.ts";
import { resolveCommit } from "../../git/repository.ts";
import { gitHubOf } from "./pulls/github.ts";

interface Asked {
  number: number;
  post?: boolean;
  trustFork?: boolean;
}

const NO_GITHUB = ["github-repository", "github-host", "github-token"];

/** Nothing shows that the checkout holds "PR #12", so it never stands in for one that cannot be fetched. */
export async function pointAtMentionedPull(
  open: OpenProject,
  number: number,
  context: Context,
): Promise<Pointer> {
  try {
    return await pointAtPull(open, { number }, context);
  } catch (error) {
    if (!(error instanceof Refusal && NO_GITHUB.includes(error.code))) throw error;
    const byName =
      "name the change: --branch <branch>, --range <from>..<to>, or --base <branch> for your checkout";
    throw new Refusal(error.code, `Pull request #${number} cannot be fetched for review. ${error.message}`, {
      hint: `${error.hint ?? "Set GitHub up for this repository."}\nor ${byName}`,
    });
  }
}

/** Fetches a pull request for review. No local branch is made or moved. */
export async function pointAtPull(
  { project }: OpenProject,
  asked: Asked,
  context: Context,
): Promise<Pointer> {
  const { repository, remote = "origin" } = project;
  const { number, post = false, trustFork } = asked;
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
  return { pull: { number, url, title, body, from, head: head.commit, quarantined, post } };
}
