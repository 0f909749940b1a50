import { expect, test } from "vitest";
import { parseSharedPolicy, withSettings } from "./shared-policy.ts";

const parse = (text) => parseSharedPolicy("/r/deskmoot.yaml", text);

test.each([
  ["", {}],
  ["\uFEFF# Nothing yet\r\n---\r\n", {}],
  ["\uFEFFcheck: make # all\r\nrounds: '2'\r\n", { check: ["make"], rounds: 2 }],
  ["Branch-Prefix: bots/\nmerge: Squash\nsetup:\n", { branch_prefix: "bots/", merge: "squash" }],
  ["x_all: &all [a, true]\ncheck: *all\nsetup: []\n", { check: ["a", "true"], setup: [] }],
  ["protect: '*.{yml,ts}'", { protect: ["*.{yml,ts}"] }],
])("%j is read", (text, policy) => {
  expect(parse(text)).toEqual(policy);
});

test.each([
  ["sandbox: off", "The key sandbox is not allowed here: a repository can never loosen"],
  ["Allow: [curl]", "The key Allow is not allowed"],
  ["agents: {a: {command: sh}}", "can never name an agent"],
  ["<<: {executables: {claude: ./x}}", "The key executables is not allowed"],
  ["land: pr", "each Desk decides"],
  ["protcet: a", "Did you mean protect?"],
  ["checks: a", "Did you mean check?"],
  ["colour: red", "There is no key colour."],
  ["copy: [.env, ../.ssh]", "must stay inside the repository"],
  ["copy: ~/.aws", "must stay inside the repository"],
  ["protect: a, b", "must be a list"],
  ["branch_prefix: ''", "must not be empty"],
  ["branch_prefix: refs/heads/", "must not begin"],
  ["branch_prefix: --force", "must be the start of a branch name"],
  ["commit_message: 'fix: {titel}'", "must use no placeholder but {title}"],
  ["rounds: 0", "must be 1 or more"],
  ["check: b", "not valid YAML"],
])("%j is refused", (line, message) => {
  const text = `check: a\n${line}\n`;
  expect(() => parse(text)).toThrow(message);
  expect(() => parse(text)).toThrow(line.startsWith("<<") ? "/r/deskmoot.yaml:" : "/r/deskmoot.yaml:2: ");
});

test("a file that is huge, or is not UTF-8, is refused", () => {
  expect(() => parse("#".repeat(70_000))).toThrow("over the limit of 64 KB");
  expect(() => parse(Buffer.from("check: a", "utf16le").toString())).toThrow("not UTF-8");
});

test.each([
  ["# Ours", "# Ours\ncheck: make\n"],
  ["# Ours\r\n", "# Ours\r\ncheck: make\r\n"],
  ["# Ours\r\ncheck: old # slow\r\nx_note: 007\r\n", "# Ours\r\ncheck: make # slow\r\nx_note: 007\r\n"],
  ["Check: [a, b]\nrounds: 2\n", "check: make\nrounds: 2\n"],
])("saving into %j keeps the rest", (before, after) => {
  expect(withSettings("deskmoot.yaml", before, { check: ["make"] })).toBe(after);
});
