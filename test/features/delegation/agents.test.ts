import fc from "fast-check";
import { expect, test } from "vitest";
import { ADAPTERS } from "../../../src/agents/adapters.ts";
import { modelIn, requirePlainChoice } from "../../../src/agents/arguments.ts";
import { rosterOf } from "../../../src/engine/agent-jobs/agents.ts";
import { assignmentOf } from "../../../src/engine/agent-jobs/assignment.ts";
import { addJob } from "../../../src/engine/records/job.ts";
import { createRun } from "../../../src/engine/records/run.ts";
import { planItem } from "../../../src/features/board/item.ts";
import { Store } from "../../../src/store/store.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { APPROVAL, jobsOf } from "../../agents/shop.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { isLeftToFull } from "../../support/size.ts";

const WORKER = `cat > "$HOME/prompt.$DESKMOOT_ACTION"
echo "$DESKMOOT_MODEL/$DESKMOOT_EFFORT" > "$HOME/choice.$DESKMOOT_ACTION"
[ "$DESKMOOT_ACTION" = implement ] && date +%N > price.txt
echo '${APPROVAL}'`;

function twoAgents() {
  const world = scratch();
  const shop = world.repository();
  world.agents({ first: WORKER, second: WORKER });
  return { world, shop, call: inProcess(world) };
}

test("an agent is registered, listed, shown and removed, and a bad request leaves nothing", async () => {
  const { world, shop, call } = twoAgents();
  const refusals = {
    "x --runtime first --capability implement": [2, "usage"],
    "x --runtime first --capability fly": [2, "usage"],
    "x --runtime codex": [1, "unknown-runtime"],
    "x --runtime first --template nope": [1, "not-found"],
    "x --runtime first --model=--yolo": [1, "bad-model"],
    "x --runtime first --repo nowhere": [1, "not-found"],
    "../x --runtime first": [1, "bad-name"],
    "second --runtime first": [1, "exists"],
  };
  for (const [args, [status, code]] of Object.entries(refusals)) {
    expect(await call(`agent start ${args}`), args).toMatchObject({ status, error: { code } });
  }
  expect(world.exists(`${world.desk}/agents`)).toBe(false);

  await call(`agent start critic --runtime command --repo ${shop.path} --model big`);
  expect((await call("agent start critic --runtime second")).error.code).toBe("exists");
  expect(rosterOf(new Store(world.desk), world.env)).toMatchObject([
    { name: "critic", portfolio: "first", model: "big", autonomy: "read", repositories: ["shop"] },
    { name: "first", registered: false },
    { name: "second", registered: false },
  ]);
  expect((await world.cli("agent show critic")).stdout).toMatch(/capabilities +ask, review\n/);

  world.write({ [`${world.desk}/agents/broken.yaml`]: "portfolio: [" });
  const list = await world.cli("agent list");
  expect(list.stdout).toMatch(/^critic +on first +command big +ask, review +shop\nfirst +portfolio/);
  expect(list.stderr).toContain("broken is left out");

  for (const name of ["broken", "critic"]) expect((await call(`agent remove ${name}`)).status).toBe(0);
  expect((await call("agent remove first")).error.code).toBe("not-found");
  expect((await call("agent show review-panel")).error.hint).toContain("--recipe review-panel");
});

test("run gives a registered driver its template and model, and judges independence by portfolio id", async () => {
  const { world, call } = twoAgents();
  world.write({ "home/house.md": "Keep prices in cents.\n" });
  await call("agent template add house --file house.md");
  await call(
    "agent start lead --runtime first --template house --role cashier --model big --effort high --policy workspace-write",
  );
  await call("agent start twin --runtime first");

  const env = { DESKMOOT_MODEL: "of-an-outer-job" };
  const run = await world.cli("run 'Add a price' --check true --agent lead --json", { env });
  expect(run.json, run.stderr).toMatchObject({ outcome: "ready", reviews: [{ reviewer: "second" }] });
  expect(world.read("home/prompt.implement")).toMatch(/cashier\n\nKeep prices in cents.*Add a price/s);
  expect(world.read("home/prompt.review")).not.toContain("in cents");
  expect([world.read("home/choice.implement"), world.read("home/choice.review")]).toEqual([
    "big/high\n",
    "/\n",
  ]);

  await call("agent remove lead");
  const again = await world.cli(
    `run --task shop/${run.json.task} More --agent second --reviewer twin --json`,
  );
  expect(again.json.reviews, again.stdout).toMatchObject([{ reviewer: "twin", own_work: true }]);
});

test("capabilities and repositories hold wherever an agent is named", async () => {
  const { world, shop, call } = twoAgents();
  const blog = world.repository(undefined, { name: "blog" });
  await call(`agent start critic --runtime first --capability review --repo ${shop.path}`);
  await call(`agent start blogger --runtime first --policy workspace-write --repo ${blog.path}`);
  const stage = (agent, type) => `stages: [{ name: one, title: One, agent: ${agent}, type: ${type} }]\n`;
  world.write({ "home/code.yaml": stage("critic", "code"), "home/barred.yaml": stage("blogger", "docs") });

  const refusals = {
    "run Goal --check true --agent critic": "missing-capability",
    "run Goal --check true --reviewer blogger": "barred-repository",
    "workflow run code.yaml": "missing-capability",
    "workflow run barred.yaml": "barred-repository",
    "board add Item --type code --agent critic": "missing-capability",
    "board add Item --agent blogger": "barred-repository",
    "job open --agent critic --type ask": "missing-capability",
    "job open --agent blogger --type ask": "barred-repository",
  };
  for (const [line, code] of Object.entries(refusals)) {
    expect((await call(`${line} --repo shop`)).error?.code, line).toBe(code);
  }
  for (const line of ["pipe first blogger --prompt Why", "board add Item --agent blogger"]) {
    expect((await world.cli(`${line} --json`, { input: "" })).json.error?.code, line).toBe(
      "barred-repository",
    );
  }
  expect((await call("job list")).output).toEqual([]);

  await call("board add Write --type code --repo shop");
  await call("board add Judge --type review --repo shop");
  expect((await world.cli("worker --agent critic --until-idle --json")).json).toMatchObject({
    done: 1,
    failed: 0,
  });
  expect(await jobsOf(world, "ask")).toMatchObject([{ agent: "critic", attempts: [{ portfolio: "first" }] }]);
});

test("a job that may edit on a commit builds in a prepared worktree, and leaves nothing", async () => {
  const { world, shop, call } = twoAgents();
  await call(`agent start judge --runtime first --policy workspace-write --repo ${shop.path}`);
  world.agents({ first: `cat .env built > "$HOME/seen"; echo x > README.md; echo '${APPROVAL}'` });
  const project = `${world.desk}/work/shop/project.yaml`;
  const policy = "copy: .env\nsetup: echo built > built\nteardown: touch $HOME/torn-down\n";
  world.write({ [project]: world.read(project) + policy, "shop/.env": "copied\n" });

  const desk = new Store(world.desk);
  const item = { title: "Verify", type: "review", needs: [], agent: "judge", repo: "shop" };
  const { run, job } = await planItem(desk, item, { cwd: shop.path, env: world.env });
  addJob(desk, createRun(desk, run), { ...job, autonomy: "edit" });

  expect((await world.cli("worker --until-idle --json")).json).toMatchObject({ done: 1 });
  expect(world.read("home/seen")).toBe("copied\nbuilt\n");
  expect(world.exists("home/torn-down")).toBe(true);
  expect(shop.git("worktree", "list").split("\n")).toHaveLength(1);
  expect([shop.git("rev-list", "--all", "--count"), shop.git("diff")]).toEqual(["1", ""]);
});

test.each([
  [{ action: "implement" }, "full", "full"],
  [{ action: "implement", parent: "p" }, "full", "edit"],
  [{ action: "implement", autonomy: "edit" }, "full", "edit"],
  [{ action: "implement", autonomy: "full" }, "edit", "edit"],
  [{ action: "review" }, "full", "read"],
  [{ action: "review", autonomy: "edit" }, "read", "read"],
])("the job %o gives an agent registered for %s the mode %s", (job, autonomy, mode) => {
  expect(assignmentOf({ attempts: [], agent: "a", ...job }, "a", { autonomy }).mode).toBe(mode);
});

test("a job's model outranks the agent's, but does not follow the job to another agent", () => {
  const job = { action: "ask", agent: "a", model: "small", attempts: [{ agent: "a" }] };
  expect(assignmentOf(job, "a", { model: "big", effort: "low" })).toMatchObject({
    model: "small",
    effort: "low",
  });
  expect(assignmentOf(job, "b", undefined).model).toBeUndefined();
});

test("an accepted model is one argument that is no option, and the only model", () => {
  const request = { executable: "x", cwd: "/nowhere", env: {}, mode: "read", allow: [], scratch: "/nowhere" };
  const forms = fc.constantFrom(["--model", "old"], ["--model=old"], ["-m", "old"], []);
  const models = fc.string({ unit: fc.constantFrom(...'ab1-/:@ ="\n'), minLength: 1, maxLength: 4 });

  const property = fc.property(forms, models, (args, model) => {
    try {
      requirePlainChoice({ model });
    } catch {
      expect(model).not.toMatch(/^[ab1][ab1/:-]*$/);
      return;
    }
    const { argv } = ADAPTERS.opencode.launch({ ...request, args, model });
    expect(model).not.toMatch(/^[-@]|[\s="]/);
    expect(argv.join(" ")).not.toContain("old");
    expect(modelIn(argv, ADAPTERS.opencode)).toBe(model);
  });
  fc.assert(property, { seed: 5 });
});

const CHOICES = {
  claude: {
    model: "opus",
    sent: { model: expect.stringContaining("opus"), output_config: { effort: "low" } },
  },
  codex: { model: "gpt-5.4", sent: { model: "gpt-5.4", reasoning: { effort: "low" } } },
  pi: { model: "scripted/other", sent: { model: "other", reasoning_effort: "low" } },
  opencode: { model: "scripted/other", sent: { model: "other", reasoning_effort: "low" } },
};

/** The two runtimes that know only the models which their settings list. */
function listOtherModel(world, runtime) {
  if (runtime === "pi") {
    const settings = JSON.parse(world.read("home/.pi/agent/models.json"));
    settings.providers.scripted.models.push({ id: "other", reasoning: true });
    world.write({ "home/.pi/agent/models.json": JSON.stringify(settings) });
  }
  if (runtime === "opencode") {
    const settings = JSON.parse(world.env.OPENCODE_CONFIG_CONTENT);
    settings.provider.scripted.models.other = { variants: { low: { reasoningEffort: "low" } } };
    world.env.OPENCODE_CONFIG_CONTENT = JSON.stringify(settings);
  }
}

test.each(Object.entries(CHOICES).filter(([runtime]) => !isLeftToFull(runtime)))(
  "%s asks for the agent's model and effort",
  async (runtime, { model, sent }) => {
    const world = scratch();
    const server = await realAgent(world, runtime, () => ({ say: "Hello." }));
    listOtherModel(world, runtime);
    await inProcess(world)(`agent start own --runtime ${runtime} --model ${model} --effort low`);

    const asked = await world.cli("agent ask own Hi", { input: "" });
    expect(asked.stdout, asked.stderr).toBe("Hello.\n");
    expect(JSON.parse(server.exchanges.at(-1).conversation.raw)).toMatchObject(sent);
  },
);

test("gemini asks for the agent's model, and an effort that it cannot take is refused", async () => {
  const world = scratch();
  const server = await realAgent(world, "gemini", () => ({ say: "Hello." }));
  const call = inProcess(world);
  expect((await call("agent start own --runtime gemini --effort low")).status).toBe(2);
  await call("agent start own --runtime gemini --model gemini-other");

  const asked = await world.cli("agent ask own Hi", { input: "" });
  expect(asked.stdout, asked.stderr).toBe("Hello.\n");
  expect(server.exchanges.at(-1).path).toContain("/gemini-other:");
});
