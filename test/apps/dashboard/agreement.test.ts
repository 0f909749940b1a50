import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { findQuery } from "../../../src/apps/dashboard/api/index.ts";
import { jobFile } from "../../../src/engine/records/job.ts";
import { loadActions } from "../../../src/engine/registry.ts";
import { registry } from "../../../src/registry.ts";
import { Store } from "../../../src/store/store.ts";
import { inProcess } from "../../support/in-process.ts";
import { killIfAlive } from "../../support/processes.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";

const OWN_ERROR = '{"type":"error","message":"Mine."}';
const CAUSE = `${"It went on and on. ".repeat(12)}The disk is full`;
const answer = (decision, more = {}) => `echo '${JSON.stringify({ decision, summary: "So.", ...more })}'`;
const OBJECTION = answer("changes_requested", { findings: [{ title: "It loses money" }] });
const asJson = (value) => JSON.parse(JSON.stringify(value));
const pick = (record, ...fields) => fields.map((field) => record[field] ?? null);

async function openDesk() {
  const world = scratch();
  const shop = world.repository({ "README.md": "A shop.\n", "old.test.js": "" });
  world.agents({
    driver: `case "$(cat)" in
      *Hang*) touch ${world.root}/hanging; sleep 600;;
      *Crash*) echo '${CAUSE}' >&2; exit 1;;
      *"panel has sat"*|*"one reviewer on a panel"*) ${answer("approved")};;
      *"chair a panel"*) echo Go;;
      *"Break this"*) echo > broken.txt;;
      *"Prove it"*) echo $$ > proof.txt; echo > new.test.js;;
      *) echo '${OWN_ERROR}'; echo $$ > work-$$.txt;;
      esac`,
    critic: `case "$(cat)" in
      *"You are ranking"*) ${answer("approved", { ranking: ["A", "B"] })};;
      *Object*|*"one reviewer on a panel"*) ${OBJECTION};;
      *) ${answer("approved")};;
      esac`,
  });

  const call = inProcess(world, { cwd: shop.path });
  const context = { env: world.env, cwd: shop.path, registry };
  const scope = { desk: new Store(world.desk), context, actions: await loadActions(registry) };
  const page = async (name, params = {}) =>
    asJson(await (await findQuery(...name.split("/"))).answer(params, scope));
  const cli = async (line) => {
    const { output, error } = await call(line);
    expect(error, line).toBeUndefined();
    return asJson(output);
  };

  return {
    ...{ world, shop, cli, page },
    run: (goal, flags = "--check true") => cli(`run '${goal}' --reviewer critic --rounds 1 ${flags}`),
    shown: async (id) => (await page("jobs/show", { id })).run,
    detail: (id) => page("tasks/detail", { project: "shop", id }),
    log: (label) => page("workflows/log", { label }),
  };
}

const roundsOf = ({ history }) => history.runs.flatMap(({ rounds }) => rounds);

/** Each yields between its steps, so that the steps of all can be interleaved. */
const STORIES = {
  async *landed({ run, cli, shown, detail, page }) {
    const { root, task } = await run("Land this", "--check true --workflow landed");
    expect(await shown(root)).toMatchObject({ standing: "ready", next: `deskmoot task land shop/${task}` });
    yield;
    await cli(`task land shop/${task}`);
    expect(await shown(root)).toMatchObject({ standing: "landed" });
    expect((await shown(root)).next).toBeUndefined();

    const [round, ...others] = roundsOf(await detail(task));
    expect(others).toEqual([]);
    const { piece } = await page("jobs/log", { id: round.steps.find(({ isTurn }) => isTurn).job });
    expect(JSON.stringify(piece)).toContain(JSON.stringify(OWN_ERROR).slice(1, -1));
  },

  async *shut({ run, world, shown, detail, page }) {
    const { root, task, worktree } = await run("Change this later");
    yield;
    world.checkout(worktree).commit({ "late.txt": "" });

    const { attention, next } = await detail(task);
    const { missing } = await page("tasks/gate", { project: "shop", id: task });
    expect(attention).toMatchObject([{ kind: "shut", reason: missing[0].message }]);
    expect(next.command).toBe(missing[0].hint);
    expect(await shown(root)).toMatchObject({ standing: "shut", next: missing[0].hint });
    const { columns } = await page("tasks/board", { q: task });
    expect(columns.flatMap(({ rows }) => rows)).toMatchObject([{ run: "shut" }]);
  },

  async *red({ run, cli, shown, detail, page, log }) {
    const { root, task } = await run("Break this", "--check 'test ! -e broken.txt' --workflow red");
    expect(await log("red")).toMatchObject({ outcome: "failed", job_counts: { setback: 1 } });
    const found = await page("jobs/list", { q: "exited 1", state: "setback", workflow: "red" });
    expect(found.rows).toMatchObject([{ action: "check", verdict: "red" }]);
    yield;
    await cli(`task discard shop/${task}`);
    expect(await shown(root)).toMatchObject({ standing: "discarded" });
    expect(roundsOf(await detail(task))).toHaveLength(1);
  },

  async *panel({ run, cli, shown, log }) {
    const { branch } = await run("Object to this");
    yield;
    const { root, decision } = await cli(
      `orchestrate driver Judge --recipe review-panel --branch ${branch} --workflow panel`,
    );
    const verdict = { decision, findings: [expect.stringContaining("It loses money")] };
    expect(decision).toBe("changes_requested");
    expect(await shown(root)).toMatchObject({ standing: decision, verdict });
    expect(await log("panel")).toMatchObject({
      outcome: decision,
      runs: [{ standing: decision, verdict, next: null }],
    });
  },

  async *staged({ world, cli, shown, log, page }) {
    const stages = [
      { name: "build", run: `test -e ${world.root}/mended` },
      { name: "judge", agent: "critic", title: "Object", from: "build" },
    ];
    world.write({
      [join(world.desk, "workflows/staged.yaml")]: JSON.stringify({ name: "staged", stages }),
      [join(world.desk, "workflows/broken.yaml")]: "name: [",
    });
    const { root } = await cli("workflow run staged");
    expect(await log("staged")).toMatchObject({ outcome: "failed", faults: [] });
    expect((await page("workflows/list")).faults).toMatchObject([{ file: "workflows/broken.yaml" }]);
    rmSync(join(world.desk, "workflows/broken.yaml"));
    yield;
    world.write({ mended: "" });
    await cli("workflow reset staged");
    await cli("workflow run staged");

    const { job_counts, plan } = await log("staged");
    expect(job_counts).toEqual({ done: 1, setback: 1 });
    expect(plan.stages.map(({ state }) => state)).toEqual(["done", "changes_requested"]);
    expect(await shown(root)).toMatchObject({ state: "failed", standing: "replaced" });
  },

  async *retried({ world, cli, page, log }) {
    const stages = [{ name: "once", run: `test -e ${world.root}/second` }];
    world.write({ "retried.yaml": JSON.stringify({ name: "retried", stages }) });
    const { root } = await cli("workflow run ../retried.yaml");

    const [{ id }] = await cli("job list --workflow retried");
    const file = join(world.desk, jobFile(id));
    const aDayEarlier = (time) => new Date(Date.parse(time) - 86_400_000).toISOString();
    writeFileSync(file, readFileSync(file, "utf8").replace(/\d{4}-[\d-]+T[\d:.]+Z/g, aDayEarlier));
    yield;
    world.write({ second: "" });
    await cli(`resume ${root} retry`);

    const [lane] = (await page("jobs/timeline", { id: root })).rows;
    expect(lane.stretches.at(-1).kind).toBe("working");
    expect(lane.waiting_ms).toBeGreaterThan(86_000_000);
    expect(await log("retried")).toMatchObject({ outcome: "done", duration_ms: lane.working_ms });
  },

  async *killed({ world, detail, log }) {
    const { child, finished } = world.start("run Hang --check true --workflow killed");
    await world.waitFor(() => world.exists("hanging"), "the agent to start");
    child.kill("SIGKILL");
    await world.waitFor(() => world.processes().map(killIfAlive).length === 0, "the agent to end");
    await finished;
    yield;
    const { outcome, job_counts, runs } = await log("killed");
    const turn = roundsOf(await detail(runs[0].task))[0].steps.find(({ isTurn }) => isTurn);
    expect([outcome, job_counts.interrupted, turn.standing]).toEqual(["interrupted", 1, "interrupted"]);
    expect(turn.working_since).toBeUndefined();
  },

  async *crashed({ run, page }) {
    await run("Crash", "--check true --agent driver --workflow crashed");
    yield;
    const { rows } = await page("jobs/list", { workflow: "crashed", state: "failed" });
    expect(rows).toMatchObject([{ outcome: expect.stringContaining("The disk is full") }]);
  },

  async *contest({ run, page }) {
    const check = "--check 'test ! -e new.test.js || test -e proof.txt'";
    await run("Prove it", `${check} --candidates 2 --agent driver --workflow contest`);
    yield;
    const { rows, states } = await page("jobs/list", { workflow: "contest" });
    expect(rows.find(({ title }) => title === "rank")).toMatchObject({
      verdict: "ranked",
      outcome: "ranked. So.",
    });
    expect(rows).toContainEqual(
      expect.objectContaining({ action: "experiment", outcome: "failed", verdict: null }),
    );
    expect(Object.keys(states)).toEqual(["done"]);
  },

  async *backlog({ run, cli, page }) {
    await run("Start the project");
    yield;
    const before = await page("attention/count");
    await cli("task add shop first --title First --done-when Done --coordinator main@shop");
    await cli("task add shop then --title Then --done-when Done --coordinator main@shop --depends-on first");
    expect((await page("attention/count")).concerns).toBe(before.concerns);
  },
};

async function expectAgreement({ cli, page, shown, detail, log }) {
  const { attention, records } = await cli("status --all");
  const concern = (each) => pick(each, "kind", "subject", "next").join();
  expect((await page("attention/overview")).rows.map(concern).sort()).toEqual(
    attention.flatMap((each) => (each.backlog ? [] : concern(each))).sort(),
  );

  const listed = await cli("job list");
  const job = (each) => pick(each, "standing", "verdict", "duration_ms");
  const jobs = new Map(listed.map((each) => [each.id, job(each)]));
  const expectJobs = (rows) => expect(rows.map(job)).toEqual(rows.map((row) => jobs.get(row.job ?? row.id)));
  expectJobs((await page("jobs/list")).rows);

  const run = (each) => pick(each, "state", "standing", "sequel", "verdict", "next");
  const runs = new Map();
  for (const id of new Set(listed.map(({ root }) => root))) {
    const [told, onPage] = [await cli(`job show ${id}`), await shown(id)];
    runs.set(id, run(told));
    expect([run(onPage), onPage.duration_ms]).toEqual([run(told), told.duration_ms]);

    const { rows } = await page("jobs/timeline", { id });
    expectJobs(rows);
    for (const { stretches, duration_ms } of rows) {
      const drawn = stretches.reduce(
        (sum, { kind, start, end }) => sum + (kind === "waiting" ? 0 : end - start),
        0,
      );
      expect(drawn).toBe(duration_ms ?? 0);
    }
  }

  for (const { id } of records.tasks) {
    const [told, onPage] = [await cli(`status task shop/${id}`), await detail(id)];
    expect(pick(onPage, "attention", "next")).toEqual(pick(told, "attention", "next"));
    for (const each of onPage.history.runs.filter(({ id }) => runs.has(id))) {
      expect(run(each)).toEqual(runs.get(each.id));
      expectJobs([each, ...each.rounds].flatMap(({ steps }) => steps));
    }
  }

  const { rows } = await page("workflows/list");
  for (const told of await cli("workflow list")) {
    const onPage = await log(told.label);
    expect(rows).toContainEqual(told);
    expect(onPage).toMatchObject(told);
    for (const each of onPage.runs) {
      expect(run(each)).toEqual(runs.get(each.id));
      expectJobs(each.jobs);
    }
  }
}

const [SEED, STEPS_OF_A_STORY, COMPARISONS] = [20, 2, 3];

slowTest(
  "over a random history, each page says what is so, and what the CLI says",
  async () => {
    const desk = await openDesk();
    const stories = Object.values(STORIES).map((story) => story(desk));
    const steps = stories.flatMap((_, index) => Array(STEPS_OF_A_STORY).fill(index));
    const shuffled = fc.shuffledSubarray(steps, { minLength: steps.length });
    const [order] = fc.sample(shuffled, { seed: SEED, numRuns: 1, unbiased: true });

    for (const [index, story] of order.entries()) {
      await stories[story].next();
      const left = order.length - 1 - index;
      if (left % Math.ceil(order.length / COMPARISONS) === 0) await expectAgreement(desk);
    }
  },
  240_000,
);
