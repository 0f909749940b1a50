import fc from "fast-check";
import { expect, test } from "vitest";
import { linesOf } from "../../src/apps/dashboard/api/task/file-diff.ts";
import { changedFiles, diffText, filePatch, filePatches } from "../../src/git/changes.ts";
import { logOfPaths } from "../../src/git/log.ts";
import { uncommittedPaths } from "../../src/git/status.ts";
import { treeChangesBetween } from "../../src/git/trees.ts";
import { scratch } from "../support/scratch.ts";

const numRuns = Number(process.env.FUZZ_RUNS ?? 60);
const madeOf = (pieces) =>
  fc.string({ unit: fc.constantFrom(...pieces.split("¦")), minLength: 1, maxLength: 5, size: "max" });

const NAME = madeOf('a¦ ¦\t¦\n¦\r¦"¦\\¦*¦[¦#¦? ¦-¦:¦😀¦\u2028¦diff --git ');
const LINE = madeOf("a¦ ¦diff --git a b¦@@ -1 +1 @@¦-- a¦++ b¦\\ No newline¦\ra¦\u2028¦\rdiff --git ¦\f¦😀");
const LINES = fc.array(LINE, { minLength: 1, maxLength: 4 });

test("what Git says of any names and lines is read back as it was written", async () => {
  const repo = scratch().repository();
  const samples = fc.sample(fc.tuple(NAME, LINES), { seed: 11, numRuns: Math.min(numRuns, 500) });
  const files = new Map(samples.map(([name, lines], index) => [`${name}${index}`, lines]));
  const paths = [...files.keys()].sort();

  const base = repo.commit({});
  repo.write(Object.fromEntries([...files].map(([path, lines]) => [path, `${lines.join("\n")}\n`])));
  expect((await uncommittedPaths(repo.path)).sort()).toEqual(paths);

  const head = repo.commit({});
  const changed = await changedFiles(repo.path, base, head);
  expect(new Map(changed.map(({ path, added }) => [path, added]))).toEqual(
    new Map([...files].map(([path, lines]) => [path, lines.length])),
  );
  expect((await treeChangesBetween(repo.path, base, head)).map(({ path }) => path).sort()).toEqual(paths);
  expect((await diffText(repo.path, base, head, 0)).omitted.sort()).toEqual(paths);

  const [{ changes }] = await logOfPaths(repo.path, ["."], 1);
  expect(changes.map(({ diff }) => diff.split("\n+").slice(1))).toEqual(
    changed.map(({ path }) => files.get(path)),
  );

  for (const [path, lines] of files) {
    const shown = linesOf(await filePatch(repo.path, { base, head, path }, 100_000));
    expect(shown.map(({ text }) => text)).toEqual(lines);
  }
});

test("a diff is parted into the same files wherever its chunks end", async () => {
  const diffs = fc.array(LINES, { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(diffs, fc.integer({ min: 1, max: 30 }), async (files, size) => {
    const patches = files.map((lines, index) => `diff --git a/${index} b/${index}\n+${lines.join("\n+")}\n`);
    async function* chunks() {
      yield* patches.join("").match(new RegExp(`.{1,${size}}`, "gsu"));
    }

    const parted = [];
    for await (const { text } of filePatches(chunks(), 100_000)) parted.push(text);
    expect(parted).toEqual(patches);
  });
  await fc.assert(property, { seed: 11, numRuns });
});
