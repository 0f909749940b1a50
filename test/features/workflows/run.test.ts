import { expect, test } from "vitest";
import { states, workshop } from "./workshop.ts";

test("results and inputs reach later stages whole and as text, outside any repository", async () => {
  const w = workshop();
  const hostile = "$(touch hit); `touch hit` '\"";
  w.agents({ echo: "cat" });
  w.write({ "home/spec.md": "Be brief." });
  w.define([
    { name: "long", run: "yes line | head -n 30000; echo THE-END" },
    { name: "given", run: 'printf %s "$INPUT_WHO"' },
    { name: "ask", agent: "echo", title: `Greet \${{ inputs.who }}`, from: ["spec.md", "long", "given"] },
    { name: "save", run: "cat > prompt", from: "ask" },
  ]);

  const defined = await w.json("workflow status demo");
  expect([defined.state, states(defined).save]).toEqual(["defined", "waiting"]);

  const ended = await w.cli(["workflow", "run", "demo", "--input", `who=${hostile}`]);
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringMatching(/^done {2}demo/) });

  const prompt = w.read("home/prompt");
  expect(prompt).toContain(`Greet ${hostile}`);
  expect(prompt).toMatch(/Be brief\.[^#]*## Previous stage results\s+## Result from long/);
  expect(prompt.match(/^line$/gm)).toHaveLength(30000);
  expect(prompt.split("## Result from given")[1]).toContain(hostile);
  expect(w.exists("home/hit")).toBe(false);
  expect(JSON.parse((await w.cli("project list --json")).stdout)).toEqual([]);
});

test("an edit redoes its stage and what follows, also when it is undone, and drops unfinished jobs", async () => {
  const w = workshop();
  const define = (command, more = []) =>
    w.define([
      w.noting("a", command),
      w.noting("b", "cat > out", { from: "a" }),
      w.noting("aside", "true", { from: "spec.md" }),
      ...more,
    ]);
  w.write({ "home/spec.md": "one" });
  define("echo first", [w.noting("broken", "false"), w.noting("never", "true", { from: "broken" })]);
  const first = await w.run();
  expect(states(first)).toMatchObject({ broken: "failed", never: "blocked" });
  w.ran();

  define("echo second");
  expect(await w.run()).toMatchObject({ exit: 0 });
  expect(w.ran()).toEqual(["a", "b"]);
  for (const { job } of first.stages.filter(({ state }) => state !== "done")) {
    expect(await w.json(`job show ${job}`)).toMatchObject({ state: "cancelled", superseded: true });
  }

  define("echo first");
  w.write({ "home/spec.md": "two" });
  await w.run();
  expect(w.ran()).toEqual(["a", "aside", "b"]);
  expect(w.read("home/out").trim()).toBe("first");
});

test("an approval is given by resume alone, and other stages do not wait for it", async () => {
  const w = workshop();
  w.define([
    w.noting("gate", "true", { approve: true }),
    w.noting("second", "true", { from: "gate", approve: true }),
    w.noting("aside"),
  ]);

  const first = await w.run();
  expect(first).toMatchObject({ exit: 3, state: "paused", hint: "deskmoot resume demo" });
  expect(states(first)).toEqual({ gate: "paused", second: "waiting", aside: "done" });
  expect(await w.run()).toMatchObject({ exit: 3 });
  expect(w.ran()).toEqual(["aside"]);

  expect(await w.json("resume demo")).toMatchObject({ exit: 3 });
  expect(w.ran()).toEqual(["gate"]);
  expect(await w.json("resume demo continue")).toMatchObject({ exit: 0 });
  expect(await w.json("workflow status demo")).toMatchObject({ state: "done" });
});

test("a reset runs nothing, keeps the earlier run, and carries over what does not follow --from", async () => {
  const w = workshop();
  w.define([
    w.noting("a", "printf %02000000d 0"),
    w.noting("b", "cat > out", { from: "a" }),
    w.noting("c", "test -e mended", { from: "b" }),
  ]);
  const first = await w.run();
  w.ran();
  expect(await w.json("workflow reset demo --from z")).toMatchObject({ error: { code: "unknown-stage" } });

  const reset = await w.json("workflow reset demo --from b");
  expect(reset).toMatchObject({ exit: 0, state: "defined" });
  expect(states(reset)).toEqual({ a: "done", b: "waiting", c: "waiting" });
  expect((await w.json("status")).attention).toEqual([]);
  expect(await w.json(`job show ${reset.stages[0].job}`)).toMatchObject({ attempts: [] });
  expect(await w.json(`job show ${first.stages[2].job}`)).toMatchObject({ state: "failed" });
  expect(await w.json(`resume ${first.root}`)).toMatchObject({ error: { code: "replaced" } });
  expect((await w.cli("status")).stdout).not.toContain("Stage c failed");
  await w.cli("resume");
  expect(w.ran()).toEqual([]);

  w.write({ "home/mended": "", "home/out": null });
  expect(await w.run()).toMatchObject({ exit: 0, root: reset.root });
  expect(await w.json("resume demo")).toMatchObject({ exit: 0, root: reset.root });
  expect(w.ran()).toEqual(["b", "c"]);
  expect(w.read("home/out")).toHaveLength(2000001);

  await w.cli("workflow reset demo");
  await w.run();
  expect(w.ran()).toEqual(["a", "b", "c"]);
});

test("a detached workflow keeps to --jobs and priority, and refuses a second run or a reset", async () => {
  const w = workshop();
  const wait = "touch started; until test -e go; do sleep 0.05; done";
  w.define([w.noting("later"), w.noting("urgent", wait, { priority: 1 })]);

  expect(await w.run("--detach --jobs 1 --label team/one")).toMatchObject({ exit: 0, state: "running" });
  await w.waitFor(() => w.exists("home/started"));
  expect(await w.run("--label team/one")).toMatchObject({ exit: 1, error: { code: "running" } });
  expect(await w.json("workflow reset team/one")).toMatchObject({ error: { code: "running" } });
  expect(states(await w.json("workflow status team/one"))).toEqual({ later: "ready", urgent: "running" });

  w.write({ "home/go": "" });
  await w.waitFor(async () => (await w.json("workflow status team/one")).state === "done");
  expect(w.ran()).toEqual(["later", "urgent"]);
});

test("--board leaves the stages to workers, and a later plain run takes them back", async () => {
  const w = workshop();
  w.define([w.noting("a"), w.noting("b", "true", { from: "a" })]);

  expect(await w.run("--board")).toMatchObject({ exit: 0, state: "queued" });
  expect(w.ran()).toEqual([]);
  await w.cli("worker --until-idle");
  expect(await w.json("workflow status demo")).toMatchObject({ state: "done" });
  expect(w.ran()).toEqual(["a", "b"]);

  await w.cli("workflow reset demo --from b");
  expect(await w.run("--board")).toMatchObject({ state: "queued" });
  expect(await w.run()).toMatchObject({ exit: 0, state: "done" });
  expect(w.ran()).toEqual(["b"]);
});

test("an agent that objects, is blocked or gives up fails its stage", async () => {
  const w = workshop();
  const deciding = (decision) => `echo '{"decision": "${decision}", "summary": "Because of ${decision}."}'`;
  w.agents({ critic: deciding("changes_requested"), stuck: deciding("blocked"), weak: deciding("failed") });
  w.define([
    { name: "review", agent: "critic", title: "Judge it", type: "review" },
    w.noting("ship", "true", { from: "review" }),
    { name: "stuck", agent: "stuck", title: "Try" },
    { name: "weak", agent: "weak", title: "Try" },
  ]);

  const ended = await w.run();
  expect(ended).toMatchObject({ exit: 1, reason: expect.stringContaining("Because of changes_requested.") });
  expect(states(ended)).toEqual({ review: "failed", ship: "blocked", stuck: "failed", weak: "failed" });
});

test("reviewers read the repository's commit, which registers nothing, and a new commit repeats no command unasked", async () => {
  const w = workshop();
  const shop = w.repository({ "note.txt": "committed" });
  shop.write({ "note.txt": "loose" });
  w.agents({ reader: `cat note.txt; touch stray; echo '\n{"decision":"approved","summary":"Fine."}'` });
  w.define([
    { name: "read", agent: "reader", title: "Read", type: "review" },
    w.noting("save", "cat > out", { from: "read" }),
  ]);

  expect(await w.run()).toMatchObject({ exit: 0 });
  expect(shop.read("out")).toMatch(/^committed\n/);
  expect(shop.exists("stray")).toBe(false);
  expect(JSON.parse((await w.cli("project list --json")).stdout)).toEqual([]);

  shop.commit({});
  expect(await w.run()).toMatchObject({ exit: 1, error: { code: "outdated" } });
  expect(w.ran()).toEqual(["save"]);

  await w.cli("workflow reset demo --from read");
  expect(await w.run()).toMatchObject({ exit: 0 });
  expect(shop.read("out")).toMatch(/^loose\n/);
});

test("a verdict on code that has changed is given anew, unless code was written on it", async () => {
  const w = workshop();
  const shop = w.repository({ "note.txt": "good", "deskmoot.yaml": "check: grep good note.txt\n" });
  w.define([
    w.noting("migrate"),
    { name: "check", run: "grep good note.txt" },
    w.noting("lint", "true", { type: "test" }),
    w.noting("before", "true", { type: "test" }),
    w.noting("write", "touch new", { type: "code", from: "before" }),
    w.noting("after", "true", { type: "test", from: "write" }),
  ]);
  expect(await w.run()).toMatchObject({ exit: 0 });
  expect(w.ran()).toHaveLength(5);

  shop.commit({ "note.txt": "bad" });
  expect(states(await w.run())).toMatchObject({ check: "failed", write: "done" });
  expect(w.ran()).toEqual(["lint"]);
});

test("resume names the branch too, and code that changes a protected path is not delivered", async () => {
  const w = workshop();
  const shop = w.repository();
  w.agents({ coder: "cat > prompt.txt" });
  w.define([{ name: "write", agent: "coder", title: "Write", type: "code", approve: true }]);

  await w.run();
  const { branch } = await w.json('resume demo continue "Mind the gap"');
  expect(shop.git("show", `${branch}:prompt.txt`)).toContain("Mind the gap");

  const policy = `${w.desk}/work/shop/project.yaml`;
  w.write({ [policy]: `${w.read(policy)}protect: [prompt.txt]\n` });
  const ended = await w.run();
  expect(ended).toMatchObject({ exit: 1, reason: "The stages changed protected paths: prompt.txt." });
  expect(ended.branch).toBeUndefined();
});
