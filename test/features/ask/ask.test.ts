import { expect, test } from "vitest";
import which from "which";
import { inOrder } from "../../agents/model-server.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { scratch } from "../../support/scratch.ts";

const FILTERS = { echo: "cat", upper: "tr a-z A-Z", dashes: "tr ' ' -" };

function shell(world, line) {
  return world.spawn(["sh", "-c", `deskmoot() { node "${world.program()}" "$@"; }; ${line}`]).finished;
}

test("a shell pipe and `pipe` chain agents outside any repository, and print only the answer", async () => {
  const world = scratch();
  world.agents(FILTERS);

  const chained = await shell(world, "echo 'b c' | deskmoot agent ask upper a | deskmoot agent ask dashes");
  expect(chained).toMatchObject({ status: 0, stdout: "A\n\nB-C\n" });
  const piped = await world.cli("pipe upper dashes --prompt a --workflow team/words", { input: "b c\n" });
  expect(piped).toMatchObject({ status: 0, stdout: "A\n\nB-C\n" });
  expect((await world.cli("agent ask echo -", { input: "$(id)\n" })).stdout).toBe("$(id)\n");

  const [first, second] = (await world.cli("job list --workflow team/words --json")).json;
  expect(second).toMatchObject({ action: "ask", agent: "dashes", state: "done", needs: [first.id] });
});

test("bad input is refused before any agent is asked", async () => {
  const world = scratch();
  world.agents(FILTERS);

  expect(await world.cli("pipe echo nobody --prompt a")).toMatchObject({ status: 1, stdout: "" });
  expect(await world.cli("agent ask echo ' '")).toMatchObject({ status: 2, stdout: "" });
  expect(await world.cli("agent ask echo a --workflow Bad_Label")).toMatchObject({ status: 2, stdout: "" });
  expect((await world.cli("job list --json")).json).toEqual([]);
});

test("a question for a person pauses `agent ask` with nothing on stdout", async () => {
  const world = scratch();
  const result = {
    decision: "blocked",
    summary: "Unsure.",
    human_questions: [{ id: "a", prompt: "Which?" }],
  };
  world.agents({ unsure: `echo '${JSON.stringify(result)}'` });

  expect(await world.cli("agent ask unsure hello")).toMatchObject({ status: 3, stdout: "" });
});

test("inside a repository the agent reads a throwaway worktree of HEAD", async () => {
  const world = scratch();
  const repository = world.repository({ "price.txt": "100\n", "AGENTS.md": "Be brief.\n" });
  world.agents({ reader: "cat - price.txt; echo 0 > price.txt" });
  repository.write({ "price.txt": "200\n" });

  expect((await world.cli("agent ask reader price")).stdout).toBe("price\n100\n");
  expect((await world.cli("agent ask reader price --repo shop", { cwd: world.home })).stdout).toContain(
    "100",
  );
  expect(repository.read("price.txt")).toBe("200\n");
  expect(repository.git("worktree", "list").split("\n")).toHaveLength(1);
});

test.each([
  ["an error", "echo half; exit 3"],
  ["no answer", "exit 0"],
  ["a decision of failed", `echo '{"decision": "failed", "summary": "No luck."}'; exit`],
])("%s stops a pipe with nothing on stdout, and resume goes on from there", async (_, failure) => {
  const world = scratch();
  world.agents({
    counted: 'echo x >> "$HOME/calls"; cat',
    moody: `[ -e "$HOME/mended" ] || { ${failure}; }; cat`,
    upper: FILTERS.upper,
  });

  const failed = await world.cli("pipe counted moody upper --prompt hello");
  expect(failed).toMatchObject({ status: 1, stdout: "" });

  world.write({ "home/mended": "" });
  const resumed = await world.cli(`${failed.stderr.match(/resume run-\w+/)[0]} --json`);
  expect(resumed.json).toMatchObject({ outcome: "done", answer: "HELLO" });
  expect(world.read("home/calls")).toBe("x\n");
});

test("an answer outlives a killed or detached caller, and a slow agent meets its timeout", async () => {
  const world = scratch();
  world.agents({
    slow: 'echo x >> "$HOME/calls"; until [ -e "$HOME/go" ]; do sleep 0.05; done; cat',
    endless: "sleep 600",
  });

  const late = await world.cli("agent ask endless a --timeout 1s");
  expect(late).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("within 1s") });

  const killed = world.start("agent ask slow second");
  await world.waitFor(() => world.read("home/calls") === "x\n", "the agent to start");
  killed.kill("SIGKILL");
  await killed.finished;
  const detached = (await world.cli("agent ask slow third --detach")).stdout.trim();
  world.write({ "home/go": "" });

  expect((await world.cli("resume")).stdout).toMatch(/\nsecond\n$/);
  await world.cli(["job", "logs", detached, "--follow"]);
  expect((await world.cli(`job show ${detached}.lead --json`)).json.result.answer).toBe("third");
  expect(world.read("home/calls")).toBe("x\nx\n");
});

// util-linux's `script` gives a command a real terminal. The one on macOS takes other arguments.
const script = process.platform === "linux" && which.sync("script", { nothrow: true });

test.runIf(script)("a terminal that nobody types on is not waited for", async () => {
  const world = scratch();
  world.agents(FILTERS);
  const ask = `node ${world.program()} agent ask upper hello > answer; touch over`;

  await shell(
    world,
    `until [ -e over ]; do sleep 0.05; done | ${script} --quiet --command '${ask}' /dev/null`,
  );
  expect(world.read("home/answer")).toBe("HELLO\n");
});

test("real agents answer in turn outside a repository, and a leading slash is only text", async () => {
  const world = scratch();
  const claude = await realAgent(world, "claude", inOrder({ say: "/tmp is for scratch files." }));
  const codex = await realAgent(world, "codex", inOrder({ say: "Agreed." }));

  const piped = await world.cli(["pipe", "claude", "codex", "--prompt", "/clear is what?"]);

  expect(piped, piped.stderr).toMatchObject({ status: 0, stdout: "Agreed.\n" });
  expect(claude.exchanges.at(-1).conversation.prompts.join()).toContain("/clear is what?");
  expect(codex.exchanges.at(-1).conversation.prompts.join()).toContain("/tmp is for scratch files.");
});

test("a stage's title that starts with a slash is only text too", async () => {
  const world = scratch();
  const claude = await realAgent(world, "claude", inOrder({ say: "It fails on empty carts." }));
  world.write({
    "home/w.yaml": "name: w\nstages: [{ name: a, agent: claude, title: /clear returns 500 }]\n",
  });

  const run = await world.cli("workflow run w.yaml");

  expect(run.status, run.stderr).toBe(0);
  expect(claude.exchanges.at(-1)?.conversation.prompts.join()).toContain("/clear returns 500");
});
