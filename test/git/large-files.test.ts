import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { classifyChange } from "../../src/ecosystems/suite/classify.ts";
import { scanRange } from "../../src/engine/workspaces/scan.ts";
import { changedFiles, changedOrRenamedFiles, diffText, filePatch } from "../../src/git/changes.ts";
import { markedFiles } from "../../src/git/merge.ts";
import { slowTest } from "../support/size.ts";
import { gitWorld } from "./world.ts";

const ROW = `${"order ".repeat(170)}\n`;
/** Just over the size at which Git no longer compares. */
const LARGE = ROW.repeat(16_500);
const token = (letters) => `ghp_${letters.repeat(6)}`;

function uncompressed() {
  const world = gitWorld();
  world.repo.git("config", "core.compression", "0");
  return world;
}

slowTest("a large file's change is counted, shown and searched as a small one's is", async () => {
  const { repo } = uncompressed();
  const [old, fresh] = [token("aB3dE6"), token("Zy9xW8")];
  const base = repo.commit({ "data.py": `${LARGE}${old}\n`, moved: `\0${LARGE}` });
  const edited = `first\n${LARGE}${old}\n>>> count()\n${fresh}\n`;
  const head = repo.commit({
    "a.txt": `${old}\n`,
    "data.py": edited,
    moved: null,
    "new place": `\0${LARGE}`,
    rows: LARGE,
  });

  expect(await changedOrRenamedFiles(repo.path, base, head)).toEqual([
    { path: "a.txt", status: "modified", added: 1, removed: 1 },
    { path: "new place", from: "moved", status: "renamed", added: 0, removed: 0 },
    { path: "data.py", status: "modified", added: 3, removed: 0 },
    { path: "rows", status: "added", added: 16_500, removed: 0 },
  ]);
  expect((await changedFiles(repo.path, base, head)).map(({ added }) => added)).toEqual([1, 3, 0, 0, 16_500]);

  const { text, omitted } = await diffText(repo.path, base, head, 100_000);
  expect(omitted).toEqual(["rows"]);
  expect(text).toContain(`+++ b/data.py\n@@ -1,3 +1,4 @@\n+first\n ${ROW}`);
  expect(text).toContain(`@@ -16499,3 +16500,5 @@\n ${ROW} ${ROW} ${old}\n+>>> count()\n`);
  expect(text).toContain("Binary files /dev/null and b/new place differ\n");
  expect(text).toContain(await filePatch(repo.path, { base, head, path: "data.py" }, 100_000));

  // The token that the base holds, though only in a large file, is no leak.
  const { leaks, large } = await scanRange(repo.path, { base, commit: head }, []);
  expect(leaks).toEqual([{ name: "GitHub token", path: "data.py", line: 16_504 }]);
  expect(large.map(({ path }) => path)).toEqual(["rows"]);
  expect((await classifyChange(repo.path, { base, head, checks: [] })).inline).toEqual(["data.py"]);

  repo.write({ rows: `${LARGE}<<<<<<< ours\n` });
  expect(await markedFiles(repo.path, [base, head])).toEqual(["rows"]);
});

test("a very large loose object is packed before it is checked out, and nothing is lost", async () => {
  const { repo, writer } = uncompressed();
  repo.commit({ data: LARGE.repeat(4) });
  const id = repo.git("rev-parse", "HEAD:data");
  const loose = `.git/objects/${id.slice(0, 2)}/${id.slice(2)}`;
  expect(repo.exists(loose)).toBe(true);

  const worktree = await writer();
  expect(worktree.git("hash-object", "data")).toBe(id);
  expect(repo.exists(loose)).toBe(false);
  expect(repo.git("fsck", "--connectivity-only")).toBe("");
  expect(readdirSync(join(repo.path, ".git/objects")).join()).not.toContain("tmp");
});
