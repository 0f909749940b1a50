import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { killIfAlive } from "../support/processes.ts";
import { isLeftToFull, slowTest } from "../support/size.ts";
import { TOKENS } from "./model-server.ts";
import { realAgent } from "./real-agent.ts";
import { filesNamed, jobsOf, shop } from "./shop.ts";

const RUN = ["run", "Add the price", "--check", "sh check.sh"];
const WORK = { write: "price.txt", content: "100\n" };
const OUT_OF_CREDIT = { fail: 429, code: "insufficient_quota", message: "You exceeded your current quota." };
const DAILY_QUOTA = {
  "@type": "type.googleapis.com/google.rpc.QuotaFailure",
  violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }],
};
const SPENT = {
  claude: { fail: 400, message: "Your credit balance is too low to access the Anthropic API." },
  codex: { fail: 429, code: "usage_limit_reached" },
  pi: OUT_OF_CREDIT,
  gemini: { fail: 429, details: [DAILY_QUOTA] },
  opencode: OUT_OF_CREDIT,
};
/** OpenCode has no setting for its five retries, but a server may tell it not to wait between them. */
const BUSY = Array(5).fill({ fail: 503, headers: { "retry-after-ms": "1" } });
const FOUR_STARTS_MS = 300_000;

describe.each(Object.keys(SPENT))("%s", (runtime) => {
  test.skipIf(isLeftToFull(runtime))(
    "is retried after a cut stream, an error in a stream and a spent allowance, and stops at a login",
    async () => {
      const { world } = shop();
      world.write({ [`${world.desk}/desk.yaml`]: "desk: desk\nlimits: { backoff: 1ms, retries: 3 }\n" });
      const failures = [
        { cut: "reset" },
        { fail: 500, inStream: true, message: "An error occurred. You can retry your request." },
        SPENT[runtime],
      ];
      const moves = [WORK, ...failures.flatMap((move) => [...(runtime === "opencode" ? BUSY : []), move])];
      await realAgent(
        world,
        runtime,
        () => moves.shift() ?? { fail: 401, message: "OAuth token has expired." },
      );

      // Otherwise Claude Code asks once more, without a stream.
      const run = await world.cli(RUN, { env: { CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: "1" } });

      const [{ attempts, failure }] = await jobsOf(world, "implement");
      const kinds = attempts.map((attempt) => attempt.failure.kind);
      expect(kinds, JSON.stringify(attempts.map((attempt) => attempt.failure.message))).toEqual([
        "outage",
        "outage",
        "usage_limit",
        "login",
      ]);
      // Claude Code counts the cut reply too, if it has read that reply's start before the reset.
      const counted = runtime === "claude" ? [TOKENS.input, 2 * TOKENS.input] : [TOKENS.input];
      expect(counted).toContain(attempts[0].usage.input_tokens);
      expect(attempts[1].session.id, "the session that holds the work").toBe(attempts[0].session.id);
      expect(
        attempts.slice(2).map(({ usage }) => usage?.input_tokens ?? 0),
        "counted again",
      ).toEqual([0, 0]);
      expect(run.stdout + run.stderr).toContain(failure.hint);
    },
    FOUR_STARTS_MS,
  );
});

/** Has the agent killed while it waits for its second reply. A further attempt meets a 401. */
async function killedMidway(runtime, ...flags) {
  const { world } = shop();
  const moves = [WORK, { hang: true }];
  const model = await realAgent(world, runtime, () => moves.shift() ?? { fail: 401 });
  delete world.env.GEMINI_CLI_NO_RELAUNCH;
  const run = world.start([...RUN, ...flags]);
  await world.waitFor(() => model.exchanges.length === 2, "the second request");
  const hasCall = (path) => world.read(path).includes("price.txt");
  await world.waitFor(() => filesNamed(world, "stdout").some(hasCall), "the first reply to be printed");

  const commandOf = (pid) => spawnSync("ps", ["-ww", "-o", "args=", "-p", `${pid}`]).stdout.toString();
  const agents = world.processes().filter((pid) => commandOf(pid).includes("stream-json"));
  for (const pid of agents) killIfAlive(pid);
  const { stdout, stderr } = await run.finished;
  const [job] = await jobsOf(world, "implement");
  return { world, job, output: stdout + stderr };
}

test("what Claude Code used before it was killed counts towards --max-cost, and only once", async () => {
  const { world, job, output } = await killedMidway("claude", "--max-cost", "0.0002");

  expect(job.failure.kind).toBe("max-cost");
  expect(output).toContain("estimated from the tokens");
  expect(job.attempts).toMatchObject([{ usage: { input_tokens: TOKENS.input } }]);
  expect(job.attempts[0].usage.cost_usd, "an estimate is no report").toBeUndefined();

  await world.cli(`resume ${job.id.split("/")[0]} --max-cost 1`);
  const [{ attempts }] = await jobsOf(world, "implement");
  expect(attempts[1]).toMatchObject({ failure: { kind: "login" } });
  expect(attempts[1].usage).toBeUndefined();
});

slowTest("the tokens of a Gemini CLI that was killed are read from its session", async () => {
  const { job, output } = await killedMidway("gemini", "--max-cost", "1");

  expect(job.attempts.map(({ usage }) => usage)).toEqual([
    { input_tokens: TOKENS.input, cached_input_tokens: TOKENS.cached, output_tokens: TOKENS.output },
    undefined,
  ]);
  expect(output).toContain("gemini reports no cost");
});

test("doctor and run refuse an old version before any agent starts, and a good one is asked once", async () => {
  const { world } = shop();
  const calls = `${world.root}/calls`;
  const program = (name, version) => ({
    [`bin/${name}`]: `#!/bin/sh\necho "${name} $1" >> '${calls}'\n[ "$1" = --version ] && echo '${version}'\n`,
  });
  const asked = (name) =>
    world
      .read(calls)
      .split("\n")
      .filter((call) => call === `${name} --version`).length;
  world.write({ ...program("claude", "2.1.1000 (Claude Code)"), ...program("codex", "codex-cli 0.99.0") });

  const refused = await world.cli(RUN);
  expect(refused.stderr).toContain("Agent codex is Codex 0.99.0, and Deskmoot needs 0.124.0 or later.");
  expect(refused.stderr).toContain("npm install -g @openai/codex");
  expect(await jobsOf(world, "implement")).toEqual([]);

  world.write(program("codex", "codex-cli 0.124.0"));
  await world.cli(RUN);
  expect((await jobsOf(world, "implement"))[0].attempts).toHaveLength(1);
  expect([asked("claude"), asked("codex")]).toEqual([1, 2]);

  world.write(program("claude", "2.1.161 (Claude Code)"));
  const [asking, doctor] = [await world.cli(["agent", "ask", "claude", "Why?"]), await world.cli("doctor")];
  expect(asking.stdout + asking.stderr).toContain("Claude Code 2.1.161, and Deskmoot needs 2.1.312 or later");
  expect(doctor.stdout).toContain("Claude Code 2.1.161, and Deskmoot needs 2.1.312 or later");
  expect(doctor.status).toBe(1);
});
