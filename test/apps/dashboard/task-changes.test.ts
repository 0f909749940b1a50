import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listFiles, pathsInDiff } from "../../../src/apps/dashboard/api/task/changes.ts";
import { linesOf, readFileDiff } from "../../../src/apps/dashboard/api/task/file-diff.ts";
import { readFindings } from "../../../src/apps/dashboard/api/task/rounds.ts";
import { rememberSecrets } from "../../../src/base/secrets/mask.ts";
import { changedOrRenamedFiles } from "../../../src/git/changes.ts";
import { scratch } from "../../support/scratch.ts";

const numbered = (word, count) => Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join("");

async function changeOf(repo, base, commit, findings = []) {
  const files = await changedOrRenamedFiles(repo.path, base, commit);
  return { repository: repo.path, base, commit, files, findings };
}

test("a file's diff is that file's alone, and says what is left out", async () => {
  const world = scratch();
  const repo = world.repository({ "same.js": "kept\n", "was[1]/inner.js": "inner\n" });
  const base = repo.commit({});
  rmSync(join(repo.path, "was[1]"), { recursive: true });
  const commit = repo.commit({
    "was[1]": "now a file\n",
    "*.js": "star\r\n",
    ':(odd) "é".js': "-- odd\n",
    "long.js": "x\n".repeat(10_001),
    "wide.js": "x".repeat(2_000_000),
    "logo.png": "\0\0",
    "empty.js": "",
  });
  const change = await changeOf(repo, base, commit);
  async function shown(path) {
    const { hunks, leftOut } = await readFileDiff(change, path);
    return leftOut?.reason ?? hunks.flatMap(({ lines }) => lines.map(({ text }) => text)).join();
  }

  expect(await shown("was[1]")).toBe("now a file");
  expect(await shown("was[1]/inner.js")).toBe("inner");
  expect(await shown("*.js")).toBe("star");
  expect(await shown(':(odd) "é".js')).toBe("-- odd");
  expect(await shown("long.js")).toBe("Left out: over 10,000 lines changed.");
  expect(await shown("wide.js")).toBe("Left out: its diff is over 1 MB.");
  expect(await shown("logo.png")).toBe("Left out: it is a binary file.");
  expect(await shown("empty.js")).toBe("The file is empty.");
  for (const path of ["same.js", "../same.js", "."])
    await expect(shown(path)).rejects.toThrow("is not among");
  expect(change.files.filter(({ binary }) => binary).map(({ path }) => path)).toEqual(["logo.png"]);

  const { command } = (await readFileDiff(change, "long.js")).leftOut;
  expect(execFileSync("sh", ["-c", command], { cwd: "/", env: world.env }).toString()).toContain("+x\n");
});

test("a rename shows its one line, and a finding has its code wherever it points", async () => {
  const secret = "first-half-of-it\nsecond-half-of-it";
  rememberSecrets([{ name: "KEY", value: secret }]);
  const repo = scratch().repository({
    "old.js": numbered("moved", 6000),
    "cut.js": numbered("cut", 100),
    "gone.js": numbered("gone", 9),
    "lib/cut.js": "another\n",
  });
  const base = repo.commit({});
  for (const path of ["old.js", "gone.js"]) rmSync(join(repo.path, path));
  const commit = repo.commit({
    "src/new.js": numbered("moved", 6000).replace("moved 3000", "edited"),
    "cut.js": numbered("cut", 100).replace(/cut 40\n.*cut 60\n/s, ""),
    "huge.js": numbered("huge", 20_000),
    "key.txt": `${secret}\nthird\n`,
  });
  const cited = { "cut.js": [55, 41, 10], "gone.js": [4], "huge.js": [15_000] };
  const findings = Object.entries(cited).flatMap(([file, lines]) =>
    lines.map((line) => ({ place: "in-file", file, line })),
  );
  const change = await changeOf(repo, base, commit, findings);
  async function texts(path, keep, show?) {
    const { hunks } = await readFileDiff(change, path, show);
    return hunks.flatMap(({ lines }) => lines.filter(keep).map(({ text }) => text));
  }

  expect(change.files).toContainEqual({
    status: "renamed",
    from: "old.js",
    path: "src/new.js",
    added: 1,
    removed: 1,
  });
  expect(await texts("src/new.js", ({ kind }) => kind !== "context")).toEqual(["moved 3000", "edited"]);
  expect(await texts("src/new.js", ({ after }) => after > 5000, "5999-7000")).toEqual([
    "moved 5999",
    "moved 6000",
  ]);
  await expect(texts("src/new.js", Boolean, "all")).rejects.toThrow("show is not valid");

  expect(await texts("cut.js", (line) => line.cited)).toEqual(["cut 10", "cut 55", "cut 62"]);
  expect(await texts("gone.js", (line) => line.cited)).toEqual(["gone 4"]);
  expect(await texts("huge.js", Boolean)).toEqual(numbered("huge", 15_003).split("\n").slice(-8, -1));
  expect(await texts("key.txt", Boolean)).toEqual(["[masked KEY]", "", "third"]);

  const meant = {
    "b/cut.js": "cut.js",
    "a/old.js": "src/new.js",
    "/tmp/checkout/src/new.js": "src/new.js",
    "/tmp/checkout/lib/cut.js": undefined,
    "other/cut.js": undefined,
  };
  expect(Object.fromEntries(await pathsInDiff(change, Object.keys(meant)))).toEqual(meant);
});

test("20,000 files come a page at a time, those with findings first", () => {
  const files = Array.from({ length: 20_000 }, (_, index) => ({
    path: `f${index}.js`,
    added: 1,
    removed: 0,
  }));
  const change = { files, findings: [{ place: "in-file", file: "f19999.js" }] };

  const first = listFiles(change);
  expect([first.files.length, first.files[0].path, first.total]).toEqual([100, "f19999.js", 20_000]);
  expect(listFiles(change, { q: "F1234", page: 9 })).toMatchObject({ matching: 11, page: 1 });
});

test("a finding's place is read however the reviewer wrote it, and no word is lost", () => {
  const given = [
    { file: "./src/a.js", line: "12-14", title: "Range" },
    { file: "src/a.js:7", title: "Suffix" },
    { file: "src/a.js", line: "top", title: "Vague" },
    "Only words",
    null,
  ];
  expect(readFindings(given, {}).map(({ file, line, text }) => [file, line, text])).toEqual([
    ["src/a.js", 12, "Range"],
    ["src/a.js", 7, "Suffix"],
    ["src/a.js", null, "line top: Vague"],
    [null, null, "Only words"],
  ]);
});

test("each line of a diff has the numbers that it has in the two files", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "", "-- c", "++ d", "@@ e"), { maxLength: 30 });
  const fileOf = (texts) => texts.map((text) => `${text}\n`).join("");

  fc.assert(
    fc.property(lines, lines, (old, now) => {
      const numbered = linesOf(createPatch("f", fileOf(old), fileOf(now)));
      expect(numbered.length > 0).toBe(fileOf(old) !== fileOf(now));
      for (const { before, after, text } of numbered) {
        if (before !== null) expect(old[before - 1]).toBe(text);
        if (after !== null) expect(now[after - 1]).toBe(text);
      }
    }),
    { seed: 1 },
  );
});
