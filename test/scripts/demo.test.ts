import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

test("the demo shows a red check, a returned review and the merge, away from the user's Desk", async () => {
  const { spawn, program, cli, checkout, exists, env, desk, root } = scratch();
  const ownDesk = join(root, "own-desk");

  const demo = await spawn(
    [process.execPath, join(import.meta.dirname, "../../scripts/demo.mjs"), program()],
    {
      env: { ATDD_WORKFLOW_ROOT: ownDesk },
    },
  ).finished;
  expect(demo, demo.stderr).toMatchObject({ status: 0 });
  expect(demo.stdout).toMatch(/are scripts.*merged.*Where to look/is);
  expect(demo.stdout).toMatch(/--root \S+desk dashboard\n$/);
  expect(demo.stderr).toMatch(/exited 1.*hides the error/s);
  expect([ownDesk, desk].filter(exists)).toEqual([]);

  const folder = join(
    env.TMPDIR,
    readdirSync(env.TMPDIR).find((name) => name.startsWith("deskmoot-demo-")),
  );
  const jobs = (await cli(["job", "list", "--json", "--root", join(folder, "desk")])).json;
  const results = (action) => jobs.filter((job) => job.action === action).map(({ result }) => result);
  expect(
    results("check")
      .map(({ exit_status }) => exit_status)
      .filter(Boolean),
  ).toEqual([1]);
  expect(results("review").map(({ decision }) => decision)).toEqual(["changes_requested", "approved"]);
  expect(checkout(join(folder, "shop")).git("show", "main:src/retry.js")).toContain("throw error");
});
