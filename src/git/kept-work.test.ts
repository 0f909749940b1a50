import { expect, test } from "vitest";
import { scratch } from "../../test/support/scratch.ts";
import { findKept, markedAsKept, reopenKept } from "./kept-work.ts";

test("kept work under a person's commit is staged again, once, and their commit stays", async () => {
  const repo = scratch().repository({ "README.md": "A shop.\n" });
  const range = { branch: repo.git("branch", "--show-current"), start: repo.git("rev-parse", "HEAD") };
  repo.commit({ "secret.txt": "key\n" });
  repo.git("commit", "--amend", "-m", markedAsKept({ message: "Write" }).message);
  repo.commit({ "mine.txt": "Mine.\n" });
  const theirs = repo.git("rev-parse", "HEAD");

  await reopenKept(repo.path, range, process.env);
  expect(repo.git("diff", "--cached", "--name-only")).toBe("mine.txt\nsecret.txt");
  expect(repo.git("rev-parse", "HEAD^")).toBe(theirs);
  expect(await findKept(repo.path, range)).toBeUndefined();
});
