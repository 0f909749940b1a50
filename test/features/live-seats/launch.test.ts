import { expect, test } from "vitest";
import { interactiveArgv } from "../../../src/agents/adapters.ts";
import { AGENTS, wiringFor } from "../../../src/features/live-seats/wiring/agents.ts";
import { applySetup, planSetup } from "../../../src/features/live-seats/wiring/install.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";
import { killAgent, liveWorld, settleClaudeIn } from "./live-world.ts";

test.each([
  ["claude", "x --model big --effort high --wired --resume S", "x --wired -- Go"],
  ["codex", 'x resume S --model big --wired --config model_reasoning_effort="high"', "x --wired -- Go"],
  ["pi", "x --model big --thinking high --wired --session S", "x --wired -- Go"],
  ["gemini", "x --model big --wired --resume S", "x --wired --prompt-interactive Go"],
  ["opencode", "x --model big --wired --session S", "x --wired --prompt Go"],
])("%s resumes and opens with its own words", (runtime, resumed, opened) => {
  const argv = (request) =>
    interactiveArgv(runtime, { executable: "x", args: [], wiring: ["--wired"], ...request }).join(" ");
  expect(argv({ args: ["--model", "small"], session: "S", model: "big", effort: "high" })).toBe(resumed);
  expect(argv({ prompt: "Go" })).toBe(opened);
});

test("a session copies none of OpenCode's own settings, and names what only setup can give", () => {
  const { root, home } = scratch();
  const wire = (runtime, env = {}) =>
    wiringFor(runtime, {
      selfCommand: ["dm"],
      root,
      seat: "main@shop",
      scratch: root,
      env: { HOME: home, ...env },
    });
  const variablesWith = (env) =>
    Object.keys(wire("opencode", env).env).filter((name) => name.startsWith("OPENCODE"));

  expect(variablesWith({ OPENCODE_CONFIG_CONTENT: '{"apiKey": "made-up"}' })).toEqual(["OPENCODE_CONFIG"]);
  expect(variablesWith({ OPENCODE_CONFIG: "/mine.json" })).toEqual(["OPENCODE_CONFIG_CONTENT"]);

  expect(wire("gemini").lacks).toContain("MCP tools");
  applySetup(planSetup(AGENTS.gemini.additions({ selfCommand: ["dm"], env: {}, home }), false));
  expect(wire("gemini").lacks).toBeUndefined();
});

test("a seat gets one agent, in this terminal or in its own session, and keeps it next time", async () => {
  const world = liveWorld("once");
  const { ok, json, refusal, tmux } = world;
  const seat = "driver.cart@once";
  const entry = (id) => `{ id: ${id}, runtime: claude, executable: node, args: [${world.root}/${id}.js] }`;
  const agent = `console.log("I am", process.env.ATDD_WORKFLOW_SEAT, "in", process.cwd());
    process.stdin.once("data", () => process.exit());`;
  world.write({
    "strong.js": agent,
    "weak.js": agent,
    [`${world.desk}/models.yaml`]: `models: [{ id: plain, runtime: command, executable: sh }, ${entry("strong")}, ${entry("weak")}]`,
  });
  await ok(`init ${world.desk}`);
  await ok("project init once");
  await ok(`project configure once --repository ${world.repo.path} --worktree-root "${world.root}/it's $x"`);
  const { worktree } = await json("spawn once driver cart");

  expect(await ok(`seat launch ${seat} --dry-run`)).toContain("strong.js");
  expect(await refusal(`seat launch ${seat} --agent plain --dry-run`)).toBe("not-interactive");
  expect(await refusal(`seat launch ${seat}`)).toBe("no-terminal");

  // What a new pane's profile runs is not taken for an agent.
  const profile = world.read("home/.profile");
  world.write({ "home/.profile": `${profile}sleep 0.5\n` });
  const both = await Promise.all(
    [1, 2].map(() => world.cli(`seat launch ${seat} --agent weak ${world.inTmux} --json`)),
  );
  expect(both.map((each) => each.json.error?.code).sort()).toEqual(["live-agent", undefined]);
  const { pane } = both.find(({ status }) => status === 0).json;
  await tmux.shows(pane, `I am ${seat} in ${worktree}`);

  world.write({ "home/.profile": profile });

  const quit = async () => {
    await tmux.enter(pane, "quit");
    await world.waitFor(() => tmux.show(pane, "#{pane_current_command}") === "sh");
  };
  await quit();
  tmux.run("send-keys", "-t", pane, "-l", "touch half-typed; ");
  expect(await json(`seat launch ${seat}`)).toMatchObject({ agent: "weak", pane });
  expect(world.exists(`${worktree}/half-typed`)).toBe(false);
  tmux.run("kill-pane", "-t", pane);
  await world.waitFor(
    async () =>
      !(await world.spawn(["ps", "-A", "-o", "args="]).finished).stdout.includes(`${world.root}/weak.js`),
  );

  // Those who lead share the primary checkout.
  await ok("spawn once main main");
  await ok(`spawn once coordinator main --worktree ${world.repo.path}`);
  for (const lead of ["main@once", "coordinator@once"])
    await ok(`seat launch ${lead} --agent strong ${world.inTmux}`);
  expect(await refusal("seat launch main@once")).toBe("live-agent");

  const own = tmux.pane();
  await tmux.enter(own, `node ${world.program()} seat launch ${seat} --here`);
  await tmux.shows(own, `I am ${seat} in ${worktree}`);
  expect(world.read(`${world.desk}/work/once/seats/driver.cart/seat.yaml`)).toMatch(
    new RegExp(`tmux: .?${own}`),
  );
  await tmux.enter(own, "quit");
  await tmux.shows(own, "weak has ended");
});

slowTest.each(["claude", "pi"])(
  "a person takes over the session of a run by %s, and hands back",
  async (runtime) => {
    const project = `over-${runtime}`;
    const world = liveWorld(project);
    const { json, refusal, tmux, waitFor } = world;
    let isBack = false;
    const model = await realAgent(world, runtime, ({ prompts, toolResults }) => {
      if (isBack) return { say: '{"decision": "approved", "summary": "Good."}' };
      if (prompts.at(-1).includes("Where were we?")) return { say: "At the price." };
      return toolResults.length === 0 ? { write: "new.txt", content: "made-headless\n" } : { hang: true };
    });
    settleClaudeIn(world);

    const run = world.start("run 'Add new.txt' --check 'test -f new.txt' --json");
    await waitFor(() => model.exchanges.some(({ move }) => move.hang), "the run to be under way");
    const [{ id, assignee }] = await json("task list");
    const takeover = `task takeover ${project} ${id} ${world.inTmux}`;
    expect(await refusal(takeover)).toBe("running");
    expect(await refusal(`seat launch ${assignee} ${world.inTmux}`)).toBe("running");

    const { pane, next } = await json(`${takeover} --stop`);
    expect((await run.finished).json.outcome).toBe("failed");
    await tmux.shows(pane, "made-headless");
    await tmux.enter(pane, "Where were we?");
    await tmux.shows(pane, "At the price.");
    const asked = model.exchanges.findLast(({ conversation }) => conversation.tools.length > 0);
    expect(asked.conversation.raw).toContain("made-headless");

    const handBack = next.replace("deskmoot ", "");
    expect(await refusal(handBack)).toBe("live-agent");
    await killAgent(world, pane);
    isBack = true;
    expect((await json(handBack)).outcome).toBe("ready");
  },
);
