import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { dump, load } from "js-yaml";
import { expect } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { size, slowTest } from "../../support/size.ts";

const SEED = Number(process.env.DRAIN_SEED ?? 20);
const PARTS = size({ usual: 8, full: 22 });
const TASKS = PARTS + 8;
const DRAIN = "run --ready --jobs 4 --merge";
/** The runner is killed a moment after the base has gained this many landings. */
const KILL_AFTER = size({ usual: [1, 3, 5, 7, 9], full: [1, 6, 11, 16, 21] });

const CHECK = `if grep -rqE '^(broken|<<<<<<<|>>>>>>>)' parts notes; then exit 1; fi
for need in $(cat parts/*); do [ -f parts/$need ] || exit 1; done
total=0
for weight in $(cat weights/*); do total=$((total + weight)); done
[ $total -le 100 ]
`;

/** Each of a pair waits until the other has begun, so that neither starts from the other's work. */
const coder = (root) => `cat > /dev/null
task=\${ATDD_WORKFLOW_SEAT#driver.}; task=\${task%@*}
echo $task >> '${root}/turns'
meet() { until grep -qx $1 '${root}/turns'; do sleep 0.1; done; }
note() {
  if grep -q '^<<<<<<<' notes/$1; then printf '%s-left\\n%s-right\\n' $1 $1 > notes/$1
  else meet $2; echo $task > notes/$1; fi
}
weigh() { meet $1; if [ -f weights/$1 ]; then echo 30; else echo 60; fi > weights/$task; }

cp '${root}/needs/'$task parts/$task
case $task in
  *-left) note \${task%-left} \${task%-left}-right ;;
  *-right) note \${task%-right} \${task%-right}-left ;;
  heavy-one) weigh heavy-two ;;
  heavy-two) weigh heavy-one ;;
  hopeless) echo broken > parts/$task ;;
esac`;

/** Every task, with those it depends on. */
function backlog() {
  const needs = {};
  const pairs = ["menu-left", "menu-right", "title-left", "title-right", "heavy-one", "heavy-two"];
  for (const id of pairs) needs[id] = [];

  for (let number = 1; number <= PARTS; number++) {
    const earlier = fc.shuffledSubarray(Object.keys(needs), { maxLength: 2 });
    needs[`part-${String(number).padStart(2, "0")}`] = fc.sample(earlier, {
      seed: SEED + number,
      numRuns: 1,
    })[0];
  }
  return { ...needs, hopeless: ["part-01"], stranded: ["hopeless", "part-02"] };
}

slowTest(
  `${TASKS} tasks drain through five kills, and the base is never red`,
  { timeout: 300_000 },
  async () => {
    const world = scratch();
    const files = { "parts/base": "", "notes/menu": "-\n", "notes/title": "-\n", "weights/base": "0\n" };
    const repo = world.repository({ ...files, "check.sh": CHECK });
    const start = repo.git("rev-parse", "main");
    const needs = backlog();
    const ids = Object.keys(needs);
    expect(ids).toHaveLength(TASKS);

    world.agents({ coder: coder(world.root), critic: `cat > /dev/null; echo '{"decision":"approved"}'` });
    world.write({
      ...Object.fromEntries(ids.map((id) => [`needs/${id}`, needs[id].map((need) => `${need}\n`).join("")])),
      "tasks.yaml": dump(ids.map((id) => ({ id, title: `Write ${id}`, depends_on: needs[id] }))),
    });
    expect(await world.cli(["task", "add", "--from-file", `${world.root}/tasks.yaml`])).toMatchObject({
      status: 0,
    });

    const drain = () => world.start(`${DRAIN} --check "sh check.sh"`);
    const landings = () =>
      repo.git("rev-list", "--first-parent", "--reverse", `${start}..main`).split("\n").filter(Boolean);
    const movesOfMain = () => repo.read(".git/logs/refs/heads/main").trim().split("\n").length - 1;
    const delays = fc.sample(fc.integer({ min: 0, max: 400 }), { seed: SEED, numRuns: KILL_AFTER.length });

    for (const [index, count] of KILL_AFTER.entries()) {
      const runner = drain();
      while (runner.child.exitCode === null && movesOfMain() < count) await sleep(100);
      await sleep(delays[index]);
      runner.kill("SIGKILL");
      const killed = await runner.finished;
      expect(killed.signal, killed.stdout + killed.stderr).toBe("SIGKILL");
    }
    const { status, stdout: table, stderr } = await drain().finished;

    // Each task that can land has done so once, after those it depends on.
    const trailer = "--format=%(trailers:key=Deskmoot-Task,valueonly)";
    const landed = landings().map((commit) => repo.git("show", "-s", trailer, commit).replace("shop/", ""));
    const hopeful = ids.filter((id) => id !== "hopeless" && id !== "stranded");
    expect(landed.toSorted(), table + stderr).toEqual(hopeful.toSorted());
    for (const [position, id] of landed.entries()) {
      expect(landed.slice(0, position)).toEqual(expect.arrayContaining(needs[id]));
    }

    // The check passes on every first-parent commit.
    const replay = `${world.root}/replay`;
    repo.git("clone", "--quiet", ".", replay);
    for (const commit of landings()) {
      const check = world.spawn(["sh", "-c", `git checkout -q ${commit} && sh check.sh`], { cwd: replay });
      expect((await check.finished).status, commit).toBe(0);
    }

    // One of each pair went back to its driver. No other turn was paid for twice.
    const turns = world.read("turns").split("\n");
    const turnsOf = (prefix) => turns.filter((id) => id.startsWith(prefix)).length;
    expect(["menu", "title", "heavy", "part", "hopeless", "stranded"].map(turnsOf)).toEqual([
      3,
      3,
      3,
      PARTS,
      3,
      0,
    ]);
    expect(world.read("shop/notes/menu")).toBe("menu-left\nmenu-right\n");
    expect(world.read("shop/notes/title")).toBe("title-left\ntitle-right\n");
    expect(repo.git("status", "--porcelain")).toBe("");

    // The table and the Desk say the same.
    const rowOf = (id) =>
      table.split("\n").find((line) =>
        line
          .split(/[\s/]+/)
          .slice(0, 4)
          .includes(id),
      );
    for (const id of hopeful) {
      expect(rowOf(id), table).toContain("landed");
      expect(load(world.read(`${world.desk}/work/shop/tasks/${id}.yaml`)).status).toBe("done");
    }
    expect(rowOf("hopeless")).toMatch(/failed.*Not done after 3 rounds.*sh check\.sh/);
    expect(rowOf("stranded")).toMatch(/waiting.*hopeless/);
    expect(status).toBe(1);

    // A failed task is not tried again unasked.
    await drain().finished;
    expect(world.read("turns").split("\n")).toEqual(turns);
    expect(landings()).toHaveLength(hopeful.length);
  },
);
