import { join } from "node:path";
import { onTestFinished } from "vitest";
import { answerGraphql } from "./graphql.ts";
import { pullsOver } from "./pulls.ts";
import { routesOf } from "./routes.ts";
import { serve } from "./server.ts";
import { emptyState, newIssue, numbered, remark } from "./state.ts";

/**
 * Puts a stand-in for GitHub into a `scratch()` world: `repository` gets an `origin`, acme/shop, that holds its
 * current branch, and the world's environment gets the API's address and a token. Call it before `inProcess`.
 * The result is the state of state.ts, which tests may read and set, with the means to act as other people.
 */
export async function standInGitHub(world, repository) {
  const state = emptyState();
  const bare = join(world.root, "github.git");
  const pulls = pullsOver(state, bare, world.env);
  const { requests, faults, close } = await serve(state, routesOf(state, pulls), (operation) =>
    answerGraphql(state, pulls, operation),
  );
  onTestFinished(close);

  const remote = `${state.url}/${state.owner}/${state.repo}.git`;
  repository.git("init", "--quiet", "--bare", "--initial-branch=main", bare);
  repository.git("config", `url.${bare}.insteadOf`, remote);
  repository.git("remote", "add", "origin", remote);
  repository.git("push", "--quiet", "--set-upstream", "origin", "HEAD");
  Object.assign(world.env, { GITHUB_API_URL: state.url, GH_TOKEN: state.token });

  const pull = (number) => pulls.follow(numbered(state.pulls, number));

  /** Commits in somebody else's clone, on top of `branch` or else of main, and pushes to `ref`. */
  function push(branch, files, ref = `refs/heads/${branch}`) {
    if (!world.exists("elsewhere")) world.repository(null, { name: "elsewhere" });
    const clone = world.checkout("elsewhere");
    clone.git("fetch", "--quiet", bare, clone.git("ls-remote", bare, ref) ? ref : "main");
    clone.git("checkout", "--quiet", "--detach", "FETCH_HEAD");
    const commit = clone.commit(files, `Change ${Object.keys(files).join(", ")}`);
    clone.git("push", "--quiet", bare, `HEAD:${ref}`);
    return commit;
  }

  function report(list, check) {
    const earlier = list.findIndex(({ commit, name }) => commit === check.commit && name === check.name);
    list.splice(earlier < 0 ? list.length : earlier, 1, { id: ++state.lastId, ...check });
  }

  return Object.assign(state, {
    /** The bare repository: `origin.git("rev-parse", "main")`. */
    origin: world.checkout(bare),
    /** Each as `{method, path, status, authorization}`. */
    requests,
    pull,
    push,

    /** The next request whose "METHOD /path" matches meets this `Fault` of server.ts. */
    failNext: (fault, matching = /./) => void faults.push({ fault, matching }),

    /** Takes a `NewPull` of pulls.ts, and `files` to commit first, in a `fork` if wanted. */
    openPull({ files, fork = false, head = "feature", author = "contributor", ...rest }) {
      const commit = files && push(head, files, fork ? `refs/forks/${author}/${head}` : undefined);
      return pulls.open({ head, author, forkCommit: fork ? commit : undefined, ...rest });
    },

    /** As a person would on the website. Gives the new commit. */
    mergePull: (number, merge_method = "merge") => pulls.merge(pull(number), { merge_method }),

    /** `group` is the commit that the queue's checks ran on. */
    removeFromQueue: (number, reason, group?) => pulls.removeFromQueue(pull(number), reason, group),

    /** A workflow run with the jobs that have begun, each a `StoredRun` of state.ts. Gives the run. */
    runWorkflow(commit, conclusion, jobs = [], fields = {}) {
      const run = { id: ++state.lastId, commit, workflow: 1, conclusion, ...fields };
      state.workflowRuns.push(run);
      for (const job of jobs)
        state.runs.push({ id: ++state.lastId, commit, summary: "", suite: run.id, ...job });
      return run;
    },

    openIssue(title, body = "", author = "reporter") {
      const issue = newIssue(state, author, title, body);
      state.issues.push(issue);
      return issue;
    },

    comment(number, author, body) {
      const comment = remark(state, author, body);
      Object.assign(numbered([...state.issues, ...state.pulls], number), { at: comment.at }).comments.push(
        comment,
      );
      return comment;
    },

    /** Of the current head. `comments` are `{file, line, body}`. Only a writer's approval counts. */
    review(number, author, verdict, body = "", comments = []) {
      const reviewed = pull(number);
      const { commit } = reviewed;
      const review = { ...remark(state, author, body), state: verdict, commit };
      Object.assign(reviewed, { at: review.at }).reviews.push(review);
      for (const each of comments)
        reviewed.reviewComments.push({
          ...remark(state, author, each.body),
          ...each,
          review: review.id,
          commit,
        });
      return review;
    },

    setStatus: (commit, name, result, summary = "") =>
      report(state.statuses, { commit, name, state: result, summary }),
    /** A `conclusion` of null means that it still runs. */
    setCheckRun: (commit, name, conclusion, summary = "") =>
      report(state.runs, { commit, name, conclusion, summary }),
  });
}
