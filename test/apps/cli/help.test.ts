import { readFileSync } from "node:fs";
import { parse } from "shell-quote";
import { expect, test } from "vitest";
import { version } from "../../../package.json";
import { commandReference, REFERENCE_FILE } from "../../../scripts/command-reference.ts";
import { findRoute, tokenize } from "../../../src/apps/cli/arguments.ts";
import { COMMANDS } from "../../../src/apps/cli/commands.ts";
import { helpFor } from "../../../src/apps/cli/help.ts";
import { assignTokens } from "../../../src/apps/cli/input.ts";
import { unknownCommand } from "../../../src/apps/cli/usage-errors.ts";
import { createView } from "../../../src/base/view.ts";
import { flagName } from "../../../src/commands/call/fields.ts";
import { everydayGroups, furtherGroups, isEveryday } from "../../../src/commands/groups.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { deskWithTasks } from "./tasks.ts";

test("help fits one screen at the top, and goes down to groups and commands", async () => {
  const { cli } = scratch();
  const [top, group, command] = await Promise.all([cli([]), cli("task --help"), cli("task open -h")]);

  const lines = top.stdout.trimEnd().split("\n");
  expect(top.status).toBe(0);
  expect(lines.length).toBeLessThanOrEqual(24);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(group.stdout).toMatch(/task open +Print a task's record/);
  expect(command.stdout).toContain("Usage\n  deskmoot task open [<task>]\n");

  expect(await cli("help task open")).toEqual(command);
  expect((await cli("--version")).stdout).toBe(`${version}\n`);
});

test("every command is in one group, and the everyday help has no word of seats", async () => {
  const grouped = [...everydayGroups(COMMANDS), ...furtherGroups(COMMANDS)].flatMap(({ entries }) => entries);
  expect(grouped.map(({ name }) => name).sort()).toEqual(COMMANDS.map(({ name }) => name).sort());

  const help = (name, all = false) => helpFor(COMMANDS, name, createView(80, { colour: false }), all);
  for (const name of ["", ...COMMANDS.map((each) => each.name).filter(isEveryday)]) {
    expect(await help(name), name).not.toMatch(/seat|coordinator|@/i);
  }
  expect(await help("")).toMatch(/Start +run .*plan .*task add .*Upkeep .*gc /s);
  expect(await help("task add", true)).toContain("--coordinator ADDRESS");
  expect((await scratch().cli("help --all")).stdout).toMatch(/Start +run .*\n {2}seat launch /s);
});

test.for([
  ["tsak list", "Did you mean deskmoot task?"],
  ["task opne shop pay", "Did you mean deskmoot task open?"],
  ["task", "deskmoot task needs one of: "],
  ["task open shop/a/b", "A task is named by its project and its id"],
  ["--check x run y", "A command comes before its options."],
  ["task --list", "Did you mean deskmoot task list?"],
  ["run x —merge", "Begin an option with two plain hyphens"],
  ["status shop", "Go on with one of project, task, seat, thread"],
  ["task list --jsno", "Did you mean --json?"],
  ["task list --root a --root b", "--root was given twice."],
])("%s is wrong usage", async ([line, message]) => {
  expect(await scratch().cli(line)).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test.for([
  ["", "land", "Did you mean deskmoot task land?"],
  ["", "merge", "Did you mean deskmoot task land?"],
  ["", "logs", "Did you mean deskmoot job logs?"],
  ["", "version", "Did you mean deskmoot --version?"],
  ["", "Fix the retry bug", 'To have an agent do that: deskmoot run "<goal>"'],
  ["", "xylophone", "deskmoot --help"],
  ["task", "show", "Did you mean deskmoot task open?"],
  ["task", "status", "Did you mean deskmoot status task?"],
  ["", "Run", "Did you mean deskmoot run?"],
  ["", "fix", "deskmoot --help"],
  ["job", "status", "Did you mean deskmoot job show?"],
  ["seat", "show", "Did you mean deskmoot status seat?"],
  ["task", "rm", "Did you mean deskmoot task discard?"],
  ["project", "create", "Did you mean deskmoot project init?"],
])("after %j, the word %j gets the hint %j", ([group, word, hint]) => {
  expect(unknownCommand(COMMANDS, group, word).hint).toBe(hint);
});

test("the word help asks for help, unless it may be the command's input", async () => {
  const { cli } = scratch();
  expect((await cli("task help")).stdout).toContain("deskmoot task <command>");
  expect((await cli("run help")).stdout).toContain("Usage\n  deskmoot run");
  expect((await cli("task list help")).stderr).toContain("There is no project help.");
});

test("a shell whose folder has been removed is told so", async () => {
  const { spawn, program } = scratch();
  const { stderr } = await spawn([
    "sh",
    "-c",
    'mkdir a && cd a && rmdir ../a && exec node "$0" status',
    program(),
  ]).finished;
  expect(stderr).toMatch(/^error: The current folder has been removed.*\nhint: Go to another/);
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

test("docs/reference/commands.md is what `npm run docs` would write", async () => {
  expect(readFileSync(REFERENCE_FILE, "utf8")).toBe(await commandReference());
});

/** With good input these stay until they are stopped, or need the program itself. */
const SERVERS = ["dashboard", "mcp", "watch", "worker", "hook wait"];

function madeUpValue(key, { kind, choices, min, placeholder }) {
  if (kind === "task") return "shop/absent";
  if (kind === "choice") return choices[0];
  if (kind === "integer") return String(min);
  if (kind === "duration") return "1s";
  if (kind === "actor" || placeholder === "ADDRESS" || ["address", "seat"].includes(key))
    return "driver.absent@shop";
  return "absent";
}

/** The command's name, and a name that nothing has for each positional and each required option. */
async function lineOfMadeUpNames({ name, load }) {
  const fields = Object.entries((await load()).default.input);
  const words = fields.flatMap(([key, declared]) => {
    if (declared.positional) return madeUpValue(key, declared);
    return declared.required ? [`--${flagName(key)}`, madeUpValue(key, declared)] : [];
  });
  return [...name.split(" "), ...words];
}

test("each command that refuses missing or unknown names says what to do next", async () => {
  const call = inProcess(deskWithTasks({ "shop/pay": {}, "shop/tax": {} }));
  const entries = COMMANDS.filter(({ name }) => !SERVERS.includes(name) && !name.endsWith("init"));
  const failures = [];

  for (const entry of entries) {
    for (const line of [entry.name.split(" "), await lineOfMadeUpNames(entry)]) {
      const { error } = await call(line);
      if (error) failures.push({ line: line.join(" "), ...error });
    }
  }

  expect(failures.length).toBeGreaterThan(entries.length);
  // Wrong usage without a hint of its own is pointed to the command's help.
  expect(failures.filter(({ code, hint }) => hint === null || ["internal", "system"].includes(code))).toEqual(
    [],
  );
});
