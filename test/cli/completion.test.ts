import { chmodSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { expect, test } from "vitest";
import which from "which";
import { complete } from "../../src/cli/complete.ts";
import { COMMANDS } from "../../src/commands/table.ts";
import { scratch } from "../support/scratch.ts";

const wordsFor = async (line) => (await complete(COMMANDS, line.split(" "))).map(({ word }) => word);

test.for([
  ["ta", ["task"]],
  ["help --root desk task la", ["land"]],
  ["agent template s", ["show"]],
  ["task list --js", ["--json"]],
  ["task list --json --js", []],
  ["run --check a --chec", expect.arrayContaining(["--check"])],
  ["run --goal-f", ["--goal-file"]],
  ["task list --status rev", ["review"]],
  ["task list --status=rev", ["--status=review"]],
  ["completion ", ["bash", "zsh", "fish"]],
  ["completion bash ", []],
  ["--root ", []],
  ["nonsense ", []],
  ["run -- --js", []],
])("%j completes to %j", async ([line, words]) => {
  expect(await wordsFor(line)).toEqual(words);
});

/** Runs `code` in a shell that has the built program on its PATH. */
async function inShell(shell, code) {
  const world = scratch();
  world.write({ "bin/deskmoot": `#!/bin/sh\nexec ${quote([process.execPath, world.program()])} "$@"\n` });
  chmodSync(join(world.root, "bin/deskmoot"), 0o755);
  return (await world.spawn([which.sync(shell), "-c", code]).finished).stdout;
}

test("bash completes commands and choices, and runs nothing that was typed", async () => {
  const code = `eval "$(deskmoot completion bash)"
    tab() { COMP_WORDS=(deskmoot "$@"); COMP_CWORD=$#; _deskmoot; echo "[\${COMPREPLY[*]}]"; }
    tab task la; tab task list --status = rev; tab '$(echo task)' la`;
  expect(await inShell("bash", code)).toBe("[land]\n[review]\n[]\n");
});

test.runIf(which.sync("zsh", { nothrow: true }))("zsh is given words with their meanings", async () => {
  // Without a terminal, two functions stand in for zsh's completion system.
  const code = `compdef() { :; }; _describe() { print -rl -- \${(P)2}; }
    eval "$(deskmoot completion zsh)"
    words=(deskmoot task la) CURRENT=3 PREFIX=la; _deskmoot`;
  expect(await inShell("zsh", code)).toMatch(/^land:Merge .*\n$/);
});

test.runIf(which.sync("fish", { nothrow: true }))("fish completes words with their meanings", async () => {
  const code = "deskmoot completion fish | source; complete -C 'deskmoot task lan'";
  expect(await inShell("fish", code)).toMatch(/^land\tMerge .*\n$/);
});
