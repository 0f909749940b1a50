import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { changedFiles, diffText, streamDiff } from "../../src/git/changes.ts";
import { gitWorld } from "./world.ts";

test("a diff ignores the user's settings, and is cut only between files", async () => {
  const { repo, base } = gitWorld({ "a.txt": "one\n", "b link": "file\n", old: "moved\n" });
  const settings = { "diff.external": "false", "diff.noprefix": "true", "color.diff": "always" };
  for (const setting of Object.entries(settings)) repo.git("config", ...setting);
  repo.write({ "b link": null });
  symlinkSync("a.txt", join(repo.path, "b link"));
  const large = `${"é".repeat(200_000)}\n`;
  const head = repo.commit({
    "a.txt": "diff --git a/x b/x\n",
    bin: "\0",
    large,
    "né\tw": "moved\n",
    old: null,
  });

  expect(await changedFiles(repo.path, base, head)).toEqual([
    { path: "a.txt", status: "modified", added: 1, removed: 1 },
    { path: "b link", status: "modified", added: 1, removed: 1 },
    { path: "bin", status: "added", added: 0, removed: 0 },
    { path: "large", status: "added", added: 1, removed: 0 },
    { path: "né\tw", status: "added", added: 1, removed: 0 },
    { path: "old", status: "deleted", added: 0, removed: 1 },
  ]);

  const whole = await text(streamDiff(repo.path, base, head));
  expect(whole).toMatch(/^diff --git a\/a.txt b\/a.txt\n/);
  expect(await diffText(repo.path, base, head, 2000)).toEqual({
    text: whole.replace(/diff --git a\/large.*?é\n/s, ""),
    omitted: ["large"],
  });
  expect(await diffText(repo.path, head, head, 2000)).toEqual({ text: "", omitted: [] });
  await expect(text(streamDiff(repo.path, base, "nope"))).rejects.toMatchObject({ code: "git" });
});

test("a diff of many files that just fits arrives unchanged", async () => {
  const { repo, base } = gitWorld();
  const files = Array.from({ length: 300 }, (_, n) => [`f${n}`, `${"x".repeat(n % 40)}\n`.repeat(n)]);
  const head = repo.commit(Object.fromEntries(files));

  const whole = await text(streamDiff(repo.path, base, head));
  expect(await diffText(repo.path, base, head, whole.length)).toEqual({ text: whole, omitted: [] });
  expect((await diffText(repo.path, base, head, whole.length - 1)).omitted).toEqual(["f99"]);
});
