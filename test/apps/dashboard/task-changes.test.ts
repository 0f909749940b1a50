import { rmSync } from "node:fs";
import { join } from "node:path";
import { createPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hunksOf, listFiles, readFileDiff } from "../../../src/apps/dashboard/api/task/changes.ts";
import { readFindings } from "../../../src/apps/dashboard/api/task/rounds.ts";
import { changedFiles } from "../../../src/git/changes.ts";
import { scratch } from "../../support/scratch.ts";

test("a file's diff is that file's alone, and says what is left out", async () => {
  const repo = scratch().repository({ "same.js": "kept\n", "was[1]/inner.js": "inner\n" });
  const base = repo.commit({});
  rmSync(join(repo.path, "was[1]"), { recursive: true });
  const commit = repo.commit({
    "was[1]": "now a file\n",
    "*.js": "star\r\n",
    ':(odd) "é".js': "-- odd\n",
    "long.js": "x\n".repeat(5001),
    "wide.js": "x".repeat(2_000_000),
    "logo.png": "\0\0",
    "empty.js": "",
  });
  const change = { repository: repo.path, base, commit, files: await changedFiles(repo.path, base, commit) };
  async function shown(path) {
    const { hunks, leftOut } = await readFileDiff(change, path);
    return leftOut?.reason ?? hunks.flatMap(({ lines }) => lines.map(({ text }) => text)).join();
  }

  expect(await shown("was[1]")).toBe("now a file");
  expect(await shown("was[1]/inner.js")).toBe("inner");
  expect(await shown("*.js")).toBe("star");
  expect(await shown(':(odd) "é".js')).toBe("-- odd");
  expect(await shown("long.js")).toBe("Left out: over 5,000 lines changed.");
  expect(await shown("wide.js")).toBe("Left out: its diff is over 512 kB.");
  expect(await shown("logo.png")).toBe("Left out: it is a binary file.");
  expect(await shown("empty.js")).toBe("The file is empty.");
  for (const path of ["same.js", "../same.js", "."])
    await expect(shown(path)).rejects.toThrow("is not among");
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
      const numbered = hunksOf(createPatch("f", fileOf(old), fileOf(now))).flatMap((hunk) => hunk.lines);
      expect(numbered.length > 0).toBe(fileOf(old) !== fileOf(now));
      for (const { before, after, text } of numbered) {
        if (before !== null) expect(old[before - 1]).toBe(text);
        if (after !== null) expect(now[after - 1]).toBe(text);
      }
    }),
    { seed: 1 },
  );
});
