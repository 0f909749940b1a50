import { expect, test } from "vitest";
import { standingRevert } from "../../src/git/merged.ts";
import { scratch } from "../support/scratch.ts";

const lines = (first, last) => ({ "a.txt": `${first}\n2\n3\n4\n5\n6\n${last}\n` });

test("a change counts as reverted until it is made again, whatever else happens to its file", async () => {
  const repo = scratch().repository(lines("old", "0"));
  const head = () => repo.git("rev-parse", "HEAD").trim();
  const after = (...args) => {
    repo.git(...args);
    return head();
  };
  const base = head();
  repo.commit(lines("new", "0"));
  const commit = head();
  const standing = () => standingRevert(repo.path, { base, commit }, head());

  repo.git("revert", "--no-commit", commit);
  const reworded = after("commit", "-m", "Back it out");
  expect(await standing()).toBe(reworded);
  repo.git("commit", "--amend", "-m", "Drop it\n\nDeskmoot-Task: shop/drop");
  expect(await standing()).toBeUndefined();

  repo.git("reset", "--hard", commit);
  repo.commit(lines("new", "1"));
  expect(await standing()).toBeUndefined();
  const revert = after("revert", "--no-edit", commit);
  expect(await standing()).toBe(revert);
  repo.git("revert", "--no-edit", "HEAD");
  expect(await standing()).toBeUndefined();
  const again = after("revert", "--no-edit", "HEAD");
  expect(await standing()).toBe(again);
  repo.git("cherry-pick", commit);
  expect(await standing()).toBeUndefined();
});
