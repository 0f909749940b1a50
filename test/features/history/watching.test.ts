import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gitDirAt } from "../../../src/git/layout.ts";
import { scratch } from "../../support/scratch.ts";

test("work in progress can be read as it goes, and its time and rounds are told truly", async () => {
  const world = scratch();
  const { cli, start, waitFor } = world;
  world.repository({ "old.txt": "one\ntwo\nthree\n", "kept.txt": "a\n", ".gitignore": "*.log\n" });
  const error = '{"type":"error","message":"Mine.","detail":7}';
  world.agents({
    coder: `[ -e "$HOME/began" ] && exit 0
      mv old.txt new.txt; echo b >> kept.txt; echo c > added.txt; echo d > build.log
      mkdir node_modules; echo e > node_modules/e.js; pwd > "$HOME/began"
      echo '${error}'; printf '10%%\\r60%%'; sleep 600`,
    reviewer: "true",
  });
  const runner = start(["run", "Fix it", "--check", "test ! -e added.txt", "--rounds", "2", "--json"]);
  await waitFor(() => world.exists(join(world.home, "began")));
  const [job] = (await cli("job list --json")).json.filter(({ action }) => action === "implement");

  const follower = start(`job logs ${job.id} --follow`);
  await waitFor(() => follower.stdout.endsWith(`${error}\n60%`));

  const index = join(gitDirAt(world.read(join(world.home, "began")).trim()), "index");
  const before = readFileSync(index);
  const { files, diff } = (await cli(`task diff ${job.project}/${job.task} --json`)).json;
  expect(files).toEqual([
    { path: "added.txt", status: "added", added: 1, removed: 0 },
    { path: "kept.txt", status: "modified", added: 1, removed: 0 },
    { path: "new.txt", status: "renamed", from: "old.txt", added: 0, removed: 0 },
  ]);
  expect(diff).toContain("rename from old.txt\nrename to new.txt\n");
  expect(readFileSync(index)).toEqual(before);

  runner.kill("SIGINT");
  const { duration_ms } = JSON.parse((await runner.finished).stdout);
  const [attempt] = (await cli(`job show ${job.id} --json`)).json.attempts;
  expect(duration_ms).toBeGreaterThanOrEqual(Date.parse(attempt.ended_at) - Date.parse(attempt.started_at));
  expect((await follower.finished).stdout).toBe(`== ${job.id}, attempt 1 (coder)\n${error}\n60%\n`);
  expect((await cli(`job logs ${job.id} --raw`)).stdout).toContain("10%\\x0d60%\n");

  expect((await cli(`resume ${job.root}`)).stderr).toMatch(
    /implement 1 \(coder\): 4 files changed.*implement 2 \(coder\): nothing changed/s,
  );
});
