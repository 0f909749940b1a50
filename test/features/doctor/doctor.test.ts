import { rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { deskWithTasks } from "../../apps/cli/tasks.ts";
import { scratch } from "../../support/scratch.ts";
import { shopWith } from "../status/world.ts";

const problems = ({ json }) => json.findings.filter(({ level }) => level !== "ok");

test("doctor names each agent's version, a key in use, and what is missing or unlisted", async () => {
  const { cli, write, bin, desk } = scratch();
  // Stand-ins that only answer `--version`.
  write({ [join(bin, "claude")]: "#!/bin/sh\necho '2.1.358 (Claude Code)'\n" });
  const keyed = await cli("doctor", { env: { ANTHROPIC_API_KEY: "made-up-secret" } });
  expect(keyed.status).toBe(0);
  expect(keyed.stdout).toMatch(/Git \d+\.\d+.*Claude Code 2\.1\.358.*ANTHROPIC_API_KEY is exported/s);
  expect(keyed.stdout + keyed.stderr).not.toContain("made-up-secret");

  write({
    [join(desk, "desk.yaml")]: "desk: desk\n",
    [join(desk, "models.yaml")]:
      "models:\n  - { id: codex, executable: codex }\n  - { id: odd, executable: sh }\n",
  });
  const examined = await cli("doctor --json");
  expect(examined.status).toBe(1);
  expect(problems(examined)).toMatchObject([
    {
      level: "warning",
      message: "codex: codex was not found.",
      remedy: expect.stringContaining("@openai/codex"),
    },
    { level: "fault", message: expect.stringContaining("odd: "), remedy: expect.stringContaining("runtime") },
    { level: "warning", message: expect.stringContaining("claude is installed"), remedy: "deskmoot init" },
    { level: "fault", message: "No listed agent can work." },
  ]);

  rmSync(join(bin, "git"));
  expect(problems(await cli("doctor --json"))[0]).toMatchObject({ area: "Git", level: "fault" });
});

test("doctor names every unreadable record with its line, and what leads nowhere", async () => {
  const { cli, write, desk, root } = deskWithTasks({
    "shop/torn": "title: Torn\n<<<<<<< HEAD\nstatus: todo\n=======\nstatus: done\n>>>>>>> other\n",
    "shop/waits": { depends_on: ["torn", "gone"], assignee: "driver.gone@shop" },
  });
  write({
    [join(desk, "models.yaml")]: "\nmodels: 7\n",
    [join(desk, "work/shop/project.yaml")]: `project: shop\nrepository: ${join(root, "moved")}\n`,
    [join(desk, "work/shop/tasks/waits.reviews.yaml")]: "task: shop/waits\nattempts: 7\n",
  });

  const examined = await cli("doctor --json");
  expect(examined.status).toBe(1);
  expect(
    problems(examined)
      .filter(({ area }) => area === "Desk")
      .map(({ message }) => message),
  ).toEqual(
    [
      "models.yaml:2: ",
      "torn.yaml:2: ",
      "waits.reviews.yaml:2: ",
      "depends on shop/gone",
      "names the seat driver.gone@shop",
      "moved, where there is no Git repository",
    ].map((part) => expect.stringContaining(part)),
  );
});

test("a landing leaves nothing over, and each leftover's remedy removes it", async () => {
  const { cli, spawn, write, desk, repository } = shopWith("echo fixed > fix.txt");
  const run = (await cli("run Fix --check true --json")).json;
  await cli(`task land shop ${run.task}`);
  expect(problems(await cli("doctor --json"))).toEqual([]);

  repository.git("worktree", "add", "--detach", run.worktree);
  repository.git("worktree", "add", "--detach", join(dirname(run.worktree), `.review-${run.root}.gone`));
  const abandoned = join(desk, "work/shop/tasks/.12.abc.tmp");
  write({ [abandoned]: "", [join(desk, ".13.young.tmp")]: "" });
  utimesSync(abandoned, 0, 0);

  const examined = await cli("doctor --json");
  expect(examined.status).toBe(0);
  expect(problems(examined)).toHaveLength(3);
  for (const { remedy } of problems(examined)) await spawn(["sh", "-c", remedy]).finished;
  expect(problems(await cli("doctor --json"))).toEqual([]);
});
