import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { steerRun } from "../../src/engine/runs/steering.ts";
import { Store } from "../../src/store/store.ts";
import { canConfine } from "../process/sandbox/modes.ts";
import { TOKENS } from "./model-server.ts";
import { codexSandboxStarts, realAgent } from "./real-agent.ts";
import { APPROVAL, filesNamed, jobsOf, shop } from "./shop.ts";

const WORDS = 'Use "cents", not $(euros) ✓';
const LATE_WORDS = "Round the tax down";
const WAIT = "echo 100 > price.txt\nuntil [ -e go ]; do sleep 0.1; done\nrm go\n";
const RUN = [
  "run",
  "Add the price",
  "--check",
  "true",
  "--allow",
  "sh wait.sh",
  "--reviewer",
  "critic",
  "--json",
];

const CRITIC = { id: "critic", runtime: "command", executable: "echo", args: [APPROVAL] };

const timesIn = ({ raw }, words) => raw.split(JSON.stringify(words).slice(1, -1)).length - 1;
const failures = ({ attempts }) => attempts.map(({ failure }) => failure?.kind);

function listAgents(world, driver) {
  world.write({ [`${world.desk}/models.yaml`]: JSON.stringify({ models: [driver, CRITIC] }) });
}

async function steer(world, words) {
  const [{ root }] = await jobsOf(world, "implement");
  return steerRun(new Store(world.desk), root, words).id;
}

/** Starts a run whose driver has written a file and waits in a command. `next` gives its later moves. */
async function waitingDriver(runtime, next) {
  const { world, repository } = shop({ "wait.sh": WAIT }, { confined: canConfine });
  const model = await realAgent(world, runtime, (conversation) =>
    model.exchanges.length === 0 ? { run: "sh wait.sh" } : next(conversation, world),
  );
  listAgents(world, { id: runtime, runtime, ...model.entry });
  const runner = world.start(RUN);
  await world.waitFor(() => model.exchanges.length > 0, "the model's call");
  const price = await world.waitFor(() => filesNamed(world, "price.txt")[0], "the command to start");
  return {
    world,
    repository,
    model,
    runner,
    go: () => world.write({ [price.replace("price.txt", "go")]: "" }),
  };
}

describe.each(["claude", "pi"])("%s", (runtime) => {
  test("hears a person in mid-turn, once, though its runner is killed", async () => {
    const { world, model, runner, go } = await waitingDriver(runtime, () => ({ say: "Done." }));
    const id = await steer(world, WORDS);
    const file = await world.waitFor(
      () => filesNamed(world, "steering.json")[0],
      "the words to be passed on",
    );
    runner.child.kill("SIGKILL");
    await runner.finished;
    // The agent looks for words ten times a second, and nothing shows that it has queued them.
    await sleep(2000);
    go();
    await world.waitFor(
      () => world.exists(file.replace("steering.json", "ending")),
      "the agent to end by itself",
    );

    const [{ root }] = await jobsOf(world, "implement");
    const resumed = await world.cli(["resume", root, "--json"]);
    expect(resumed.json, resumed.stderr).toMatchObject({ outcome: "ready", rounds: 1 });

    const [job] = await jobsOf(world, "implement");
    expect([failures(job), job.heard]).toEqual([[undefined], [id]]);
    expect(model.exchanges.map(({ conversation }) => timesIn(conversation, WORDS))).toEqual([0, 1]);
    expect(world.processes()).toEqual([]);
  });
});

describe.each(["claude", "codex"])("%s", (runtime) => {
  const cannotRun = runtime === "codex" && !canConfine && !codexSandboxStarts();

  test.skipIf(cannotRun)(
    "is stopped in a long command and resumed, and hears what is said as it ends",
    async () => {
      const ids = [];
      const { world, repository, model, runner } = await waitingDriver(
        runtime,
        async (conversation, world) => {
          if (timesIn(conversation, WORDS) > 0 && ids.length === 1) ids.push(await steer(world, LATE_WORDS));
          return { say: timesIn(conversation, LATE_WORDS) > 0 ? "Rounded." : "Done." };
        },
      );
      ids.push(await steer(world, WORDS));

      const run = await runner.finished;
      expect(run.json, run.stderr).toMatchObject({ outcome: "ready", rounds: 1 });
      expect(repository.git("diff", "--name-only", "main", run.json.commit)).toBe("price.txt");

      const [job, another] = await jobsOf(world, "implement");
      expect([job.heard, job.result.answer, another]).toEqual([ids, "Rounded.", undefined]);
      expect(new Set(failures(job))).toEqual(new Set(["steered", undefined]));
      expect(new Set(job.attempts.map(({ session }) => session.id)).size).toBe(1);

      const last = model.exchanges.at(-1).conversation;
      expect([WORDS, LATE_WORDS].map((words) => timesIn(last, words))).toEqual([1, 1]);
      expect(timesIn(last, "Add the price")).toBe(timesIn(model.exchanges[0].conversation, "Add the price"));
      const counted = job.attempts.reduce((sum, { usage }) => sum + (usage?.input_tokens ?? 0), 0);
      expect(counted).toBe(model.exchanges.length * TOKENS.input);
      expect(world.processes()).toEqual([]);
    },
  );
});

test("a command starts again with all the words, however often, and with what was said while no runner lived", async () => {
  const { world, repository } = shop();
  const agent =
    'cat > prompt.txt\necho "$DESKMOOT_ATTEMPT" >> attempts.txt\ngrep -q "Word 4" prompt.txt || sleep 600\necho Done.\n';
  listAgents(world, { id: "own", runtime: "command", executable: "sh", args: ["-c", agent] });
  const started = (number) =>
    world.waitFor(
      () => filesNamed(world, "attempts.txt").some((file) => world.read(file).includes(number)),
      `attempt ${number}`,
    );

  const runner = world.start(RUN);
  for (const number of [1, 2, 3]) {
    await started(number);
    await steer(world, `Word ${number}`);
  }
  await started(4);
  runner.child.kill("SIGKILL");
  await runner.finished;
  await steer(world, "Word 4");

  const [{ root }] = await jobsOf(world, "implement");
  const { json, stderr } = await world.cli(["resume", root, "--json"]);
  expect(json, stderr).toMatchObject({ outcome: "ready", rounds: 1 });
  expect(repository.git("show", `${json.commit}:attempts.txt`)).toBe("1\n2\n3\n4\n5");
  const prompt = repository.git("show", `${json.commit}:prompt.txt`);
  expect(prompt).toContain("Add the price");
  expect(prompt.match(/Word \d/g)).toEqual(["Word 1", "Word 2", "Word 3", "Word 4"]);
  expect(() => steerRun(new Store(world.desk), root, "Too late")).toThrow("no longer at work");
});
