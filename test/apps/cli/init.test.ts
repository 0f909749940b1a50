import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";

const PROGRAM = "#!/bin/sh\n";

test("init makes the default Desk, and says when it found no agent", async () => {
  const { cli, desk } = scratch();
  const { json, stderr } = await cli("init --json");

  expect(json).toEqual({ root: desk, created: true, agents: [] });
  expect(stderr).toContain("warning: Found no agent on PATH.");
});

test("a repeat keeps what a person wrote, and adds only agents that are new", async () => {
  const { cli, write, read, desk } = scratch();
  const portfolio = join(desk, "models.yaml");
  write({ "bin/claude": PROGRAM });
  expect((await cli("init")).stdout).toBe(`Created a Desk at ${desk}\nAgents: claude\n`);
  expect(load(read(portfolio)).models).toEqual([{ id: "claude", executable: "claude" }]);

  const edited = "# Only this one.\nmodels:\n  - { id: opus, executable: claude, args: [--model, opus] }\n";
  write({ [portfolio]: edited, "bin/codex": PROGRAM });
  expect((await cli("init")).stdout).toBe(`Found the Desk at ${desk}\nAgents: opus, codex\n`);
  expect(read(portfolio)).toContain(edited);
});

test("--git starts a history with no Git identity, once, and without this machine's files", async () => {
  const { cli, checkout } = scratch();
  for (const created of [true, false]) {
    expect((await cli(["init", "my désk", "--git", "--json"])).json).toMatchObject({ created });
  }

  const { git } = checkout("home/my désk");
  expect(git("log", "--format=%s")).toBe("Start the Desk");
  expect(git("ls-files")).toBe(".gitignore\ndesk.yaml");
  expect(git("status", "--porcelain")).toBe("");
});

test("--git commits nothing of a person's own", async () => {
  const { cli, repository, write, checkout } = scratch();
  const shop = repository();
  write({ "shop/draft.js": "", "notes/.env": "KEY=made-up" });

  for (const folder of [".", "../notes"]) expect((await cli(["init", folder, "--git"])).status).toBe(0);
  expect(shop.git("ls-files")).toBe("README.md");
  expect(checkout("notes").git("ls-files")).toBe("");
});

test("init refuses a file, and two different folders", async () => {
  const { cli, write, exists } = scratch();
  write({ "home/file": "" });

  expect((await cli("init file --json")).json.error.code).toBe("not-a-folder");
  expect((await cli("init one --root other")).status).toBe(2);
  expect([exists("home/one"), exists("home/other")]).toEqual([false, false]);
});
