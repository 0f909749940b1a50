import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { load } from "js-yaml";
import { expect } from "vitest";
import { faultWorld, killed } from "../../engine/faults/world.ts";
import { slowTest } from "../../support/size.ts";
import {
  coordinatorAnswers,
  expectEndedWithinBounds,
  FRESH,
  HOSTILE,
  say,
  workerAnswers,
} from "./hostile-answers.ts";

const BOUNDS = { depth: 3, jobs: 9, width: 4 };
const ORCHESTRATE = `orchestrate boss "Do the work" --check true --json --max-depth ${BOUNDS.depth} --max-jobs ${BOUNDS.jobs} --max-width ${BOUNDS.width}`;
const APPROVAL = say({ decision: "approved", changes_made: [FRESH] });

/** Picks one of the answers by the job's key, so that a case is the same whoever runs it, and when. */
function player(world, name, answers) {
  for (const [index, answer] of answers.entries()) world.write({ [`home/${name}-${index}`]: answer });
  return `
    cat > /dev/null
    step "$DESKMOOT_JOB $DESKMOOT_ATTEMPT"
    number=$(echo "\${DESKMOOT_JOB#*.}" | od -An -v -tu1 | awk '{ for (i = 1; i <= NF; i++) n = (n * 31 + $i) % 999983 } END { print n }')
    [ "$DESKMOOT_ACTION" != implement ] || echo work > "$number.txt"
    sed "s/${FRESH}/$number/g" "$HOME/${name}-$((number % ${answers.length}))" | grep .`;
}

const cases = fc.record({
  boss: coordinatorAnswers,
  worker: workerAnswers,
  kills: fc.array(fc.noBias(fc.nat(300)), { minLength: 3, maxLength: 3 }),
});

// For a longer sweep: KILL_SWEEPS=30 npx vitest run test/features/delegation/hostile-processes.test.ts
const drawn = fc.sample(cases, { seed: 5, numRuns: Number(process.env.KILL_SWEEPS ?? 2) });
const chosen = [
  {
    boss: [HOSTILE.writing],
    worker: [APPROVAL],
    kills: [40, 200, 90, 260, 10],
    ends: "delegation_budget_exceeded",
  },
  { boss: [HOSTILE.nesting], worker: [APPROVAL], kills: [0, 120], ends: "delegation_budget_exceeded" },
];

slowTest.each([...chosen, ...drawn])(
  "hostile tree %# ends within its bounds through kills and rival runners",
  async ({ boss, worker, kills, ends }) => {
    const world = faultWorld();
    world.agents({ boss: player(world, "boss", boss), worker: player(world, "worker", worker) });

    let runners = [world.start(ORCHESTRATE)];
    await world.waitFor(() => world.steps().length > 0, "the coordinator to start");
    const [id] = world.roots();
    const root = () => load(world.read(join(world.desk, "jobs", `${id}.yaml`)));

    for (const delay of kills) {
      await sleep(delay);
      await Promise.all(runners.map(killed));
      runners = [world.start("resume --json"), world.start("resume --json")];
      await world.waitFor(
        () => runners.some(({ stdout, stderr }) => stderr || /root/.test(stdout)) || root().end,
      );
    }
    for (const { finished } of runners) expect((await finished).json).toBeInstanceOf(Array);
    while (root().end?.outcome === "paused") {
      expect((await world.cli(`resume ${id} abort --json`)).json).not.toHaveProperty("error");
    }

    expectEndedWithinBounds(root(), world.jobs(), BOUNDS);
    if (ends) expect(root().events.map(({ kind }) => kind)).toContain(ends);
    expect(world.steps()).toEqual([...new Set(world.steps())]);

    const { git, path } = world.repository;
    const worktrees = git("worktree", "list", "--porcelain").match(/(?<=^worktree ).*/gm);
    expect(worktrees).toEqual([path]);
    expect(readdirSync(path).sort()).toEqual([".git", "README.md"]);
    await world.waitFor(() => world.processes().length === 0);
  },
);
