import { Refusal } from "../../../base/refusal.ts";
import { readProject } from "../../../desk/projects/project.ts";
import { writeOut } from "../../../engine/agent-jobs/prompt.ts";
import type { Context } from "../../../engine/context.ts";
import { readOptions } from "../../../engine/flow.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import type { Job } from "../../../engine/records/job-schema.ts";
import { incompleteRun, requireSite } from "../../../engine/records/run.ts";
import type { Outcome, Work } from "../../../engine/work.ts";
import { OrchestraSchema } from "../../../features/delegation/flow/options.ts";
import type { FetchedPull, PullToFetch } from "../../../features/run/pull-request-host.ts";
import { fetchBranch, fetchRefs } from "../../../git/remote.ts";
import { resolveCommit } from "../../../git/repository.ts";
import { gitHubOf, openGitHub } from "../api/client.ts";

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

/** Posts the job's text on the pull request under review. A mark in it lets a repeat find it posted. */
export async function postVerdict(work: Work<Job<"comment">>): Promise<Outcome<"comment">> {
  const { desk, run, job, env, signal } = work;
  const { pull } = readOptions(run, OrchestraSchema);
  if (!pull || !run.project) throw incompleteRun(run, "pull request to review");

  const { remote, github: settings } = readProject(desk, run.project);
  const { repository } = requireSite(run);
  const note = (text: string): void => work.activity(text);
  const github = await openGitHub({ repository, remote, settings, env, signal, note });

  const mark = `<!-- deskmoot:${job.id} -->`;
  const text = [mark, ...(await writeOut(work, job.prompt))].join("\n\n");
  const earlier = (await github.comments(pull.number)).find(({ body }) => body.startsWith(mark));
  const { url } = earlier ?? (await github.postComment(pull.number, text));

  work.notice(`The verdict is posted at ${url}`);
  return { result: { summary: url } };
}
