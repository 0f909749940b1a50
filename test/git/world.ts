import { join } from "node:path";
import { onTestFinished } from "vitest";
import { commitWork } from "../../src/git/commit.ts";
import { ensureBranchWorktree } from "../../src/git/worktrees.ts";
import { scratch } from "../support/scratch.ts";

/** A repository at an awkward path, with this process's environment emptied for the length of the test. */
export function gitWorld(files = { "a.txt": "one\n" }) {
  const world = scratch();
  const outer = process.env;
  process.env = { ...world.env };
  onTestFinished(() => {
    process.env = outer;
  });

  const repo = world.repository(files, { name: "my shöp 店" });
  const base = repo.git("rev-parse", "HEAD");
  const place = (name) => join(world.root, "work trées", name);

  /** A worktree on a new branch, whose `save` commits as it is done for an agent. */
  async function writer(branch = "task") {
    const startAt = repo.git("rev-parse", "HEAD");
    await ensureBranchWorktree(repo.path, { path: place(branch), branch, startAt });
    const request = { branch, message: "Do the task", since: startAt, leaveOut: [], env: world.env };
    return {
      ...world.checkout(place(branch)),
      save: (more) => commitWork(place(branch), { ...request, ...more }),
    };
  }

  return { ...world, repo, base, place, writer };
}
