import { readdirSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect } from "vitest";
import { privatePostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";
import { size, slowTest } from "../../support/size.ts";
import { machine, shopWithRemote } from "./crew.ts";

const JOBS = size({ usual: 50, full: 200 });
const range = (count) => Array.from({ length: count }, (_, index) => index);
const WRITERS = range(12).map((index) => `write-${index}`);
const READERS = range(JOBS - WRITERS.length - 1).map((index) => `read-${index}`);

const STAGES = [
  ...WRITERS.map((name, index) => {
    return {
      name,
      agent: "hand",
      type: "code",
      title: `<${name}>`,
      from: index < 4 ? [] : [WRITERS[index - 4]],
    };
  }),
  ...READERS.map((name) => ({ name, agent: "hand", title: `<${name}>` })),
  { name: "count", run: "ls write-* | wc -l", from: WRITERS.slice(-4) },
];

// It signs its work with its machine's name. Where the home has a file `hold`, it stays until that is gone.
// The killed worker's job waits for the restart, so that the run cannot end before it.
const hand = (root) => `
  stage=$(grep -o '^<[a-z]*-[0-9]*>' | head -n 1 | tr -d '<>')
  echo "$stage $MACHINE" >> '${root}/runs'
  case $stage in write-*) echo "$MACHINE" > "$stage";; esac
  if [ -e "$HOME/hold" ]; then
    echo "$stage $$" > "$HOME/held"
    while [ -e "$HOME/hold" ]; do sleep 0.1; done
  elif read -r lost _ < '${root}/killed/held' && [ "$lost" = "$stage" ]; then
    until [ -e '${root}/restarted' ]; do sleep 0.1; done
  fi
  echo "$stage by $MACHINE"`;

slowTest(
  `four workers finish ${JOBS} jobs, each recorded once, through a kill, a freeze and a restart`,
  async () => {
    const world = scratch();
    const { shop, remote } = shopWithRemote(world);
    const postgres = await privatePostgres(world);
    const runs = () => world.read("runs").trim().split("\n");
    world.write({ "big.yaml": dump({ name: "big", stages: STAGES }), runs: "" });

    const machines = ["killed", "frozen", "third", "fourth"].map((name) =>
      machine(world, name, { hand: hand(world.root) }),
    );
    world.write({ "killed/hold": "", "killed/held": "", "frozen/hold": "" });
    const [killed, frozen, ...steady] = await Promise.all(
      machines.map((each, index) => each.work(postgres.url, "--lease", index < 2 ? "5s" : "30s")),
    );
    const runner = world.start([
      "workflow",
      "run",
      "../big.yaml",
      "--queue",
      postgres.url,
      "--jobs",
      "8",
      "--json",
    ]);
    const heldBy = (name) => world.waitFor(() => world.read(`${name}/held`).split(" ")[0] || undefined);
    const [killedAt, frozenAt] = await Promise.all([heldBy("killed"), heldBy("frozen")]);

    killed.kill("SIGKILL");
    frozen.kill("SIGSTOP");
    // Its agent finishes meanwhile, so the worker wakes with a result in hand.
    world.write({ "frozen/hold": null });
    const runsOf = (stage) => runs().filter((line) => line.startsWith(`${stage} `));
    await world.waitFor(() => runsOf(frozenAt).length > 1, "the frozen worker's job to run elsewhere");
    frozen.kill("SIGCONT");
    await world.waitFor(() => frozen.stderr.includes("it is dropped here"));

    expect(runner.child.exitCode).toBe(null);
    await postgres.restart({ crash: true });
    world.write({ restarted: "" });
    const run = await runner.finished;
    expect(run.status, run.stderr).toBe(0);

    const folder = join(world.desk, "jobs", run.json.root);
    const jobs = readdirSync(folder).map((file) => load(world.read(join(folder, file))));
    const recorded = new Map(jobs.map((job) => [job.name, job]));
    expect(run.json.stages.filter(({ state }) => state === "done")).toHaveLength(JOBS);
    expect(recorded.get("count").result.answer.trim()).toBe("12");

    // Each record is the work of one delivery, the last: its attempt, its answer and its code.
    for (const stage of [...WRITERS, ...READERS]) {
      const { attempts, result } = recorded.get(stage);
      const last = runsOf(stage).at(-1).split(" ")[1];
      expect(attempts.map(({ worker }) => worker.split("-")[0])).toEqual([last]);
      expect(result.answer.trim()).toBe(`${stage} by ${last}`);
      if (WRITERS.includes(stage)) expect(shop.git("show", `${run.json.branch}:${stage}`)).toBe(last);
    }
    expect([killedAt, frozenAt].map((stage) => runsOf(stage).length)).toEqual([2, 2]);

    // Those that lived outlasted the restart, and what they were credited with adds up to the whole.
    const living = [frozen, ...steady];
    for (const worker of living) worker.kill("SIGTERM");
    const ends = await Promise.all(living.map(({ finished }) => finished));
    expect(ends.map(({ status }) => status)).toEqual([0, 0, 0]);
    expect(ends.reduce((sum, { stdout }) => sum + Number.parseInt(stdout, 10), 0)).toBe(JOBS);

    // The next worker on the killed one's machine ends the agent that it left, and clears its files.
    const orphan = Number(world.read("killed/held").split(" ")[1]);
    expect(world.processes()).toContain(orphan);
    const successor = await machines[0].work(postgres.url);
    successor.kill("SIGTERM");
    await successor.finished;
    expect(world.processes()).not.toContain(orphan);

    for (const { clone, deliveries } of machines) {
      expect(readdirSync(deliveries)).toEqual([]);
      expect(clone.git("branch", "--format=%(refname:short)")).toBe("main");
      expect(clone.git("worktree", "list").split("\n")).toHaveLength(1);
    }
    expect(remote.git("for-each-ref", "refs/deskmoot")).toBe("");
    expect([run, ...ends].map(({ stderr }) => stderr).join("")).not.toContain(postgres.password);
  },
  600_000,
);
