import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { size } from "../../support/size.ts";
import { APPROVE, EDIT, faultWorld, killed } from "./world.ts";

const RUN = 'run "Do the work" --check "step check" --merge --json';

async function steppedWorld() {
  const world = faultWorld({
    driver: `${EDIT}; step implement`,
    reviewer: `step review; ${APPROVE}`,
    project: {
      setup: "step setup; touch built",
      teardown: "case $PWD in */.run-*) ;; *) step teardown ;; esac",
    },
  });
  world.repository.write({ ".git/hooks/pre-commit": "#!/bin/sh\nstep commit\n" });
  await world.tried("step check");
  return world;
}

function expectLandedOnce(world) {
  const { git } = world.repository;
  expect(git("ls-files")).toMatch(/^README.md\n(moved\n)?work-run-\w+.txt$/);
  expect(git("status", "--porcelain")).toBe("");
  expect(git("worktree", "list").match(/Do|do-the-work|review/g)).toBeNull();
  expect([world.count("implement"), world.count("review")]).toEqual([1, 1]);
  expect(world.jobs().filter(({ state }) => state !== "done")).toEqual([]);
}

test("a run whose runner is killed at every step in turn lands, and pays for nothing twice", async () => {
  const world = await steppedWorld();
  // Merging and landing run no hook, so a `git` of our own stands in their way.
  const git = (await world.spawn(["readlink", `${world.bin}/git`]).finished).stdout.trim();
  const stops = `case " $* " in *" merge-tree "*) step merge ;; *" --ff-only "*) step land ;; esac`;
  world.write({ "bin/git": null });
  world.write({ "bin/git": `#!/bin/sh\n${stops}\nexec ${git} "$@"\n` });

  const steps = ["setup", "implement", "commit", "check", "review", "merge", "land", "teardown"];
  for (const step of steps) world.hold(step);

  let runner = world.start(RUN);
  for (const step of steps) {
    await world.reached(step);
    await killed(runner);
    if (step === "review") world.repository.commit({ moved: "" });

    const done = world.jobs().filter(({ state }) => state === "done");
    runner = world.start("resume --json");
    // Clearing up is not shown.
    if (step !== "teardown") await world.waitFor(() => runner.stderr !== "", "the new runner to begin");
    world.release(step);
    expect(world.jobs()).toEqual(expect.arrayContaining(done));
  }

  expect((await runner.finished).json).toMatchObject([{ outcome: "merged", rounds: 1, worktree: null }]);
  expectLandedOnce(world);
  // The hook runs again after its kill and for the commit that moved the base. The second check is of the merge.
  expect(["commit", "check", "land"].map(world.count)).toEqual([3, 2, 1]);
  await world.waitFor(() => world.processes().length === 0);
});

// For a longer sweep: KILL_SWEEPS=30 npx vitest run test/engine/faults/killed.test.ts
const sweeps = fc.sample(fc.array(fc.noBias(fc.nat(250)), { minLength: 6, maxLength: 6 }), {
  seed: 7,
  numRuns: Number(process.env.KILL_SWEEPS ?? size({ usual: 1, full: 2 })),
});

test.each(sweeps.map((delays) => [delays]))("so does one killed after %j ms of work", async (delays) => {
  const world = await steppedWorld();
  let runner = world.start(RUN);
  await world.waitFor(() => world.roots().length > 0);

  for (const delay of delays) {
    await world.waitFor(() => runner.stderr !== "" || runner.stdout !== "");
    await sleep(delay);
    await killed(runner);
    runner = world.start(["resume", world.roots()[0], "--json"]);
  }

  expect((await runner.finished).json).toMatchObject({ outcome: "merged", rounds: 1, worktree: null });
  expectLandedOnce(world);
});

test("eight runs at once on a fresh repository and Desk all land, one check at a time", async () => {
  const world = faultWorld({ limits: { checks: 1 } });
  const alone = "--check 'mkdir ~/checking && sleep 0.05 && rmdir ~/checking'";
  const runs = await Promise.all(Array.from({ length: 8 }, () => world.run(`${alone} --merge`)));

  expect(runs.map(({ json }) => [json.outcome, json.rounds])).toEqual(Array(8).fill(["merged", 1]));
  expect(runs.flatMap(({ json }) => json.notices).join()).not.toContain("checkout changed");
  expect(world.repository.git("ls-files", "work-*").split("\n")).toHaveLength(8);
  expect(world.repository.git("status", "--porcelain")).toBe("");
});
