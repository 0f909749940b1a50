import { join } from "node:path";
import { quote } from "shell-quote";
import { expect, test } from "vitest";
import which from "which";
import { COMMANDS } from "../../../src/apps/cli/commands.ts";
import { complete } from "../../../src/apps/cli/completion/candidates.ts";
import { privateTmux } from "../../support/tmux.ts";
import { deskWithTasks } from "./tasks.ts";

async function wordsFor(line, place = { cwd: "/", env: { HOME: "/nowhere" } }) {
  return (await complete(COMMANDS, line.split(" "), place)).map(({ word }) => word);
}

function shop() {
  const world = deskWithTasks({ "shop/pay": { title: "Pay:\nnow" }, "shop/p$(id)": {}, "blog/post": {} });
  const seat = { address: "main@shop", role: "main", project: "shop", worktree: "/w", branch: "main" };
  world.write({ [join(world.desk, "work/shop/seats/main/seat.yaml")]: JSON.stringify(seat) });
  return world;
}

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
  ["task land ", []],
  ["run -- --js", []],
])("%j completes to %j", async ([line, words]) => {
  expect(await wordsFor(line)).toEqual(words);
});

test("names come from the Desk, unless one would be code in a shell", async () => {
  const { home, env, desk, write } = shop();
  const run = (id, outcome) => ({
    [join(desk, `jobs/${id}.yaml`)]: JSON.stringify({
      schema: "deskmoot/root/v1",
      id,
      flow: "deliver",
      title: "Pay",
      machine: "here",
      created_at: "2026-01-01T00:00:00Z",
      options: {},
      end: outcome && { outcome, at: "2026-01-01T00:01:00Z" },
    }),
  });
  write({
    [join(desk, "models.yaml")]: "models: [{ id: opus, executable: claude }]",
    ...run("run-0000000a"),
    ...run("run-0000000b", "failed"),
    ...run("run-0000000c", "merged"),
  });
  const offered = (line) => wordsFor(line, { cwd: home, env });

  expect(await offered("task land ")).toEqual(["blog/post", "shop/pay"]);
  expect(await offered("task land shop ")).toEqual(["pay"]);
  expect(await offered("task land shop pay ")).toEqual([]);
  expect(await offered("run --task=s")).toEqual(["--task=shop/pay"]);
  expect(await offered("task start shop/pay --by ")).toEqual(["main@shop"]);
  expect(await offered("inbox ")).toEqual(["main@shop"]);
  expect(await offered("run --reviewer ")).toEqual(["opus"]);
  expect(await offered("orchestrate ")).toEqual(["opus"]);
  expect(await offered("resume ")).toEqual(["run-0000000a", "run-0000000b"]);
  expect(await offered("task list ")).toEqual(["blog", "shop"]);
  expect(await wordsFor(`--root ${desk} task open b`)).toEqual(["blog/post"]);
});

/** Where the manual has each script saved, and how to start the shell without the system's own settings. */
const SHELLS = {
  bash: { file: ".bashrc", prompt: "PS1='ready> '", flags: [] },
  zsh: { file: ".zshrc", prompt: "PS1='ready> '", flags: ["--no-globalrcs"] },
  fish: {
    file: ".config/fish/completions/deskmoot.fish",
    flags: ["-C", "function fish_prompt; echo 'ready> '; end; set fish_autosuggestion_enabled 0"],
  },
};

test.for(Object.keys(SHELLS))("Tab completes in a real %s", async (shell) => {
  const { file, prompt = "", flags } = SHELLS[shell];
  const world = shop();
  world.write({
    "bin/deskmoot": `#!/bin/sh\nexec ${quote([process.execPath, world.program()])} "$@"\n`,
    [`home/${file}`]: `${prompt}\n${(await world.cli(`completion ${shell}`)).stdout}`,
    "home/goal.txt": "",
  });

  const tmux = privateTmux(world);
  const pane = tmux.pane([which.sync(shell), ...flags, "-i"]);
  await tmux.shows(pane, "ready>");

  for (const [typed, completed] of [
    ["task lan\tshop pa\t--js\t", "task land shop pay --json"],
    ["inbox main@s\t", "inbox main@shop"],
    ["task list --status=rev\t", "task list --status=review"],
    ["run --check 'a -- b' --goal-f\tgoa\t", "run --check 'a -- b' --goal-file goal.txt"],
  ]) {
    tmux.run("send-keys", "-t", pane, "C-u", `deskmoot ${typed}`);
    await tmux.shows(pane, `ready> deskmoot ${completed}`);
  }
});

test("bash runs nothing that was typed", async () => {
  const { spawn, cli, exists } = shop();
  const tab = "COMP_WORDS=(deskmoot '$(touch ran)' la); COMP_CWORD=2; _deskmoot deskmoot la";
  const { stdout: script } = await cli("completion bash");

  expect(await spawn(["bash", "-c", `${script}${tab}; echo asked`]).finished).toMatchObject({
    stdout: "asked\n",
  });
  expect(exists("home/ran")).toBe(false);
});
