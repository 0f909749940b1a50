import { readFileSync } from "node:fs";
import { parse } from "shell-quote";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { commandReference, REFERENCE_FILE } from "../../scripts/command-reference.ts";
import { assignTokens } from "../../src/cli/arguments.ts";
import { findRoute } from "../../src/cli/route.ts";
import { tokenize } from "../../src/cli/tokens.ts";
import { COMMANDS } from "../../src/commands/table.ts";
import { scratch } from "../support/scratch.ts";

test("help fits one screen at the top, and goes down to groups and commands", async () => {
  const { cli } = scratch();
  const [top, group, command] = await Promise.all([cli([]), cli("task --help"), cli("task open -h")]);

  const lines = top.stdout.trimEnd().split("\n");
  expect(top.status).toBe(0);
  expect(lines.length).toBeLessThanOrEqual(24);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(group.stdout).toMatch(/task open +Print a task's record/);
  expect(command.stdout).toContain("Usage\n  deskmoot task open <project> <task>\n");

  expect(await cli("help task open")).toEqual(command);
  expect((await cli("--version")).stdout).toBe(`${version}\n`);
});

test.for([
  ["tsak list", "Did you mean deskmoot task?"],
  ["task opne shop pay", "Did you mean deskmoot task open?"],
  ["task", "deskmoot task needs one of: "],
  ["task open shop", "A task is named by its project and its id"],
  ["task list --jsno", "Did you mean --json?"],
  ["task list --root a --root b", "--root was given twice."],
])("%s is wrong usage", async ([line, message]) => {
  expect(await scratch().cli(line)).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("with --json even a mistyped command fails as one document on stdout", async () => {
  const { status, stderr, json } = await scratch().cli("tsak list --json");
  expect({ status, stderr, json }).toEqual({
    status: 2,
    stderr: "",
    json: {
      error: {
        code: "usage",
        message: 'There is no command "deskmoot tsak".',
        hint: "Did you mean deskmoot task?",
      },
    },
  });
});

/** The arguments of an example, from `deskmoot` up to the next pipe, redirection or comment. */
function argumentsOf(example) {
  const command = /\$\((deskmoot [^)]*)\)/.exec(example)?.[1];
  const words = parse(example.startsWith("deskmoot") ? example : command, (name) => `$${name}`).map(
    (word) => word.pattern ?? word,
  );
  const end = words.findIndex((word) => typeof word !== "string");
  return words.slice(1, end === -1 ? undefined : end);
}

test("every command has examples, and they use only words and flags that exist", async () => {
  for (const { name, load } of COMMANDS) {
    const { examples } = (await load()).default;
    expect(examples, name).not.toEqual([]);

    for (const example of examples) {
      const { entry, argv } = findRoute(COMMANDS, argumentsOf(example));
      expect(entry, example).toBeDefined();
      const { input } = (await entry.load()).default;
      expect(assignTokens(tokenize(argv, input), input).surplus, example).toEqual([]);
    }
  }
});

test("docs/commands.md is what `npm run docs` would write", async () => {
  expect(readFileSync(REFERENCE_FILE, "utf8")).toBe(await commandReference());
});
