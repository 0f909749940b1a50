import { spawnSync } from "node:child_process";
import { newIssue, now, Rejection, type State, type StoredPull } from "./state.ts";

export interface NewPull {
  head: string;
  base?: string;
  title?: string;
  body?: string;
  author?: string;
  draft?: boolean;
  /** The head of a pull request from a fork: a commit that the bare repository holds on no branch. */
  forkCommit?: string;
}

export interface Merging {
  sha?: string;
  merge_method?: string;
  commit_title?: string;
  commit_message?: string;
}

const METHOD_NAMES: Record<string, string> = {
  merge: "Merge commits",
  squash: "Squash merges",
  rebase: "Rebase merges",
};

export type Pulls = ReturnType<typeof pullsOver>;

/** What GitHub does with pull requests, done with Git in the bare repository. */
export function pullsOver(state: State, bare: string, env: NodeJS.ProcessEnv) {
  function git(...args: string[]): string | undefined {
    const identity = ["-c", "user.name=GitHub", "-c", "user.email=noreply@example.invalid"];
    const { status, stdout } = spawnSync("git", [...identity, ...args], { cwd: bare, env, encoding: "utf8" });
    return status === 0 ? stdout.trim() : undefined;
  }

  const tip = (branch: string) => git("rev-parse", "--verify", "--quiet", `refs/heads/${branch}`);
  const mergedTree = (pull: StoredPull) => git("merge-tree", "--write-tree", pull.baseCommit, pull.commit);

  function follow(pull: StoredPull): StoredPull {
    if (pull.state !== "open") return pull;

    const commit = pull.fork ? pull.commit : tip(pull.head);
    if (commit === undefined) return Object.assign(pull, { state: "closed", at: now() });
    if (commit !== pull.commit) Object.assign(pull, { commit, at: now() });
    pull.baseCommit = tip(pull.base) ?? pull.baseCommit;
    git("update-ref", `refs/pull/${pull.number}/head`, commit);
    return pull;
  }

  function open({ head, base = "main", forkCommit, ...given }: NewPull): StoredPull {
    const [commit, baseCommit] = [forkCommit ?? tip(head), tip(base)];
    const invalid = (why: string) => new Rejection(422, `Validation Failed: ${why}`);
    if (!commit || !baseCommit) throw invalid(`${commit ? "base" : "head"} is invalid`);
    if (git("rev-list", `${baseCommit}..${commit}`) === "")
      throw invalid(`No commits between ${base} and ${head}`);

    const same = (pull: StoredPull) => !pull.fork && pull.head === head && pull.base === base;
    if (!forkCommit && state.pulls.filter(same).some((pull) => follow(pull).state === "open"))
      throw invalid(`A pull request already exists for ${state.owner}:${head}.`);

    const issue = newIssue(state, given.author ?? state.login, given.title ?? head, given.body ?? "");
    const code = { head, base, commit, baseCommit, fork: forkCommit !== undefined };
    const pull = { ...issue, ...code, draft: given.draft ?? false, reviews: [], reviewComments: [] };
    state.pulls.push(pull);
    return follow(pull);
  }

  function isGreen(commit: string, name: string): boolean {
    const asked = (check: { commit: string; name: string }) => check.commit === commit && check.name === name;
    return (
      state.statuses.find(asked)?.state === "success" || state.runs.find(asked)?.conclusion === "success"
    );
  }

  /** Approvals count only for the head, as on a branch that dismisses stale ones. */
  function brokenRule(pull: StoredPull): string | undefined {
    const verdicts = pull.reviews
      .filter(({ author }) => ["write", "admin"].includes(state.permissions[author] ?? ""))
      .filter((review) => review.state !== "COMMENTED" && review.state !== "PENDING");
    const latest = [...new Map(verdicts.map((review) => [review.author, review])).values()];
    const approvals = latest.filter((review) => review.state === "APPROVED" && review.commit === pull.commit);
    const objected = state.requiredApprovals > 0 && latest.some((each) => each.state === "CHANGES_REQUESTED");
    if (objected || approvals.length < state.requiredApprovals)
      return `At least ${state.requiredApprovals} approving review is required by reviewers with write access.`;

    const missing = [...state.requiredChecks, ...state.rulesetChecks].find(
      (name) => !isGreen(pull.commit, name),
    );
    return missing && `Required status check "${missing}" is expected.`;
  }

  function mergeState(pull: StoredPull): string {
    if (!mergedTree(pull)) return "dirty";
    if (pull.draft) return "draft";
    if (brokenRule(pull) || state.mergeQueue) return "blocked";

    const reported = [...state.statuses, ...state.runs].filter(({ commit }) => commit === pull.commit);
    return reported.every(({ name }) => isGreen(pull.commit, name)) ? "clean" : "unstable";
  }

  function merge(pull: StoredPull, asked: Merging = {}): string {
    const tree = follow(pull).state === "open" ? mergedTree(pull) : undefined;
    if (pull.state === "open" && asked.sha && asked.sha !== pull.commit)
      throw new Rejection(409, "Head branch was modified. Review and try the merge again.");
    if (!tree) throw new Rejection(405, "Pull Request is not mergeable");

    const obstacle = pull.draft ? "Pull Request is still a draft" : brokenRule(pull);
    if (obstacle) throw new Rejection(405, obstacle);

    const { merge_method: method = "merge" } = asked;
    if (!state.methods.includes(method) || (state.linearHistory && method === "merge"))
      throw new Rejection(405, `${METHOD_NAMES[method]} are not allowed on this repository.`);

    // A rebase is played as one new commit on the base.
    const squash = method !== "merge";
    const usualTitle = squash ? `${pull.title} (#${pull.number})` : `Merge pull request #${pull.number}`;
    const message = `${asked.commit_title ?? usualTitle}\n\n${asked.commit_message ?? pull.title}`;
    const parents = ["-p", pull.baseCommit, ...(squash ? [] : ["-p", pull.commit])];
    const commit = git("commit-tree", tree, ...parents, "-m", message);
    if (!commit || git("update-ref", `refs/heads/${pull.base}`, commit, pull.baseCommit) === undefined)
      throw new Rejection(405, "Base branch was modified. Review and try the merge again.");

    if (pull.queued) removeFromQueue(pull, "merged");
    Object.assign(pull, { state: "closed", mergeCommit: commit, at: now() });
    return commit;
  }

  /** Gives the reason if it is refused. */
  function enqueue(pull: StoredPull, head: string): string | undefined {
    if (pull.queued) return "Pull request is already in the queue";
    const refusal = head === pull.commit ? brokenRule(pull) : "Head branch was modified";
    pull.queued = refusal === undefined;
    return refusal && `Pull request ${refusal}`;
  }

  function removeFromQueue(pull: StoredPull, reason: string, group?: string): void {
    const beforeCommit = group ? { oid: group } : null;
    Object.assign(pull, {
      queued: false,
      removal: { id: `node-${++state.lastId}`, createdAt: now(), reason, beforeCommit },
    });
  }

  return { follow, open, mergeState, merge, brokenRule, enqueue, removeFromQueue };
}
