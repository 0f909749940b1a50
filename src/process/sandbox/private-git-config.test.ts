import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatSetting, withoutCredentials } from "./private-git-config.ts";

test("Git reads every setting back as it was given", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a. \t"\\#;=[]é\n') });
  const settings = fc
    .sample(fc.tuple(text, text), { numRuns: 200, seed: 1 })
    .map(([middle, value]) => [`remote.${middle.replaceAll("\n", "")}.url`, value]);
  const input = settings.map(([name, value]) => formatSetting(name, value)).join("");

  const listed = execFileSync("git", ["config", "--file=-", "--list", "-z"], { input, encoding: "utf8" });
  expect(listed).toBe(settings.map(([name, value]) => `${name}\n${value}\0`).join(""));
});

test.each([
  ["remote.a.url", "https://me:made-up@host/a.git", "https://host/a.git"],
  ["remote.a.url", "https://made-up@host/a.git", "https://host/a.git"],
  ["remote.a.url", "ssh://git:made-up@host/a.git", "ssh://git@host/a.git"],
  ["remote.a.url", "git@host:a.git", "git@host:a.git"],
  ["url.https://made-up@host/.insteadof", "https://host/", 'url "https://host/"'],
  ["http.https://host/.extraheader", "made-up", ""],
  ["credential.helper", "!echo password=made-up", ""],
  ["github.token", "made-up", ""],
])("%s = %s loses its credential alone", (name, value, stays) => {
  const text = withoutCredentials([{ scope: "local", file: "config", name, value }]);
  expect(text).toContain(stays);
  expect(text).not.toContain("made-up");
});
