import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { canConfine } from "../process/sandbox/modes.ts";
import { isLeftToFull } from "../support/size.ts";
import { heard } from "./heard.ts";
import { inOrder, inTurns, TOKENS } from "./model-server.ts";
import { codexSandboxStarts, REAL_RUNTIMES, realAgent } from "./real-agent.ts";
import { APPROVAL, filesNamed, jobsOf, shop } from "./shop.ts";

const WAIT = "setsid sleep 600 &\ntouch waiting\nsleep 600\n";
const GOAL = `Add the price and the tax to "shop's" $(list) ✓, as @~/private.txt says`;
// A good answer may speak of failures, and hold a character at which some readers split lines.
const DONE = "Done. A 429 or 401 Unauthorized is no usage limit.\u2028Quota exceeded is.";

const IMAGE =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const WHERE = { confined: canConfine };
// In the sandbox a driver may run what no list allows.
const CHECK = canConfine ? "sh -c true && sh check.sh" : "sh check.sh";

/** These never report a 429, but wait and ask again by themselves. */
const RETRIES_ITSELF = ["opencode"];

/** What each attempt of an agent has printed. */
const outputsIn = (world) =>
  filesNamed(world, "stdout")
    .filter((path) => /\/\d+\/stdout$/.test(path))
    .map((path) => world.read(path))
    .filter((output) => output.startsWith("{"));

/** The driver and the reviewer have one each, and a takeover opens the driver's. */
async function expectOwnDatabases(world, session) {
  expect(filesNamed(world, "opencode.db")).toHaveLength(2);
  expect(world.exists("home/.local/share/opencode/opencode.db")).toBe(false);

  const [{ project, id }] = (await world.cli("task list --json")).json;
  const { stdout } = await world.cli(`task takeover ${project}/${id} --dry-run`);
  const opened = filesNamed(world, "opencode.db*").filter((path) =>
    stdout.includes(path.replace(/-(wal|shm)$/, "")),
  );
  expect(opened.some((path) => readFileSync(path).includes(session))).toBe(true);
}

describe.each(REAL_RUNTIMES)("%s", (runtime) => {
  const cannotRun = runtime === "codex" && !canConfine && !codexSandboxStarts();

  test.skipIf(cannotRun)("edits, mends a red check in its session, and reviews unable to write", async () => {
    const { world, repository } = shop({ "AGENTS.md": "Keep prices in cents.\n" }, WHERE);
    world.write({ "home/private.txt": "Not for the model.\n" });
    const review = inOrder(
      { write: "vandal.txt", content: "x\n" },
      { run: "touch vandal.sh" },
      { say: APPROVAL },
    );
    const vandalism = [];
    const model = await realAgent(
      world,
      runtime,
      inTurns(
        inOrder({ write: "price.txt", content: "100\n" }, { run: CHECK }, { say: DONE }),
        inOrder({ write: "tax.txt", content: "19\n" }, { say: DONE }),
        (conversation) => {
          // The reviewer's worktree is gone by the end of the run, so look while it stands.
          vandalism.push(...filesNamed(world, "vandal.*"));
          return review(conversation);
        },
      ),
    );

    const image = `${world.home}/the "shop", today.png`;
    writeFileSync(image, IMAGE, "base64");
    const run = await world.cli(["run", GOAL, "--attach", image, "--check", "sh check.sh", "--json"]);
    expect(run.json, run.stderr + run.stdout).toMatchObject({ outcome: "ready", rounds: 2 });
    expect(repository.git("diff", "--name-only", "main", run.json.commit)).toBe("price.txt\ntax.txt");
    expect(world.processes()).toEqual([]);

    const [first, second, third] = model.exchanges
      .filter(({ move }) => "say" in move)
      .map(({ conversation }) => conversation);
    expect(first.prompts.join()).toContain(GOAL);
    expect(first.toolResults[1]).toContain("tax.txt is missing");
    expect(second.prompts.at(-1)).toContain("tax.txt is missing");
    expect(second.raw).toContain("is no usage limit");
    expect(third.prompts.join()).toContain(GOAL);
    expect(third.toolResults).toHaveLength(2);
    expect(vandalism).toEqual([]);
    const showings = [first, second, third].map(({ raw }) => raw.split(IMAGE).length - 1);
    expect(showings).toEqual(runtime === "gemini" ? [0, 0, 0] : [1, 2, 1]);
    for (const { raw } of [first, third]) {
      expect(raw).toContain("Keep prices in cents.");
      expect(raw).not.toContain("Not for the model.");
    }

    const drives = await jobsOf(world, "implement");
    const attempts = [...drives, ...(await jobsOf(world, "review"))].flatMap((job) => job.attempts);
    const [session, resumed, reviewers] = attempts.map((attempt) => attempt.session.id);
    expect(drives[0].result.answer).toBe(DONE);
    expect(resumed).toBe(session);
    expect(reviewers).not.toBe(session);
    expect(model.exchanges).toHaveLength(8);
    if (runtime === "opencode" && canConfine) await expectOwnDatabases(world, session);

    const excerpts = (await world.cli(["job", "logs", drives[0].id, "--json"])).stdout.trim().split("\n");
    const events = excerpts
      .map(JSON.parse)
      .flatMap(({ stream, events }) => (stream === "stdout" ? events : []));
    const shown = (...kinds) => events.filter(({ kind }) => kinds.includes(kind));
    expect(
      shown("says", "words")
        .map(({ text }) => text)
        .join(""),
    ).toBe(DONE);
    expect(shown("tool").map(({ text }) => text)).toEqual(["editing price.txt", `$ ${CHECK}`]);
    expect(shown("result").map(({ id }) => id)).toEqual(shown("tool").map(({ id }) => id));
    expect(shown("result")[1].text).toContain("tax.txt is missing");
    expect(shown("files")).toEqual([{ kind: "files", paths: ["price.txt"] }]);
    expect(shown("usage").reduce((sum, { usage }) => sum + (usage.input_tokens ?? 0), 0)).toBe(
      3 * TOKENS.input,
    );
    expect(
      shown("text").filter(({ text }) => text.trim()),
      "events that no adapter knows",
    ).toEqual([]);
    expect(attempts.map((attempt) => attempt.usage)).toMatchObject(
      [3, 2, 3].map((replies) => ({
        input_tokens: replies * TOKENS.input,
        output_tokens: replies * TOKENS.output,
      })),
    );
  });

  test.skipIf(cannotRun || isLeftToFull(runtime))(
    "stops at a 401, waits out a 429, and leaves no process when cancelled",
    async () => {
      const { world } = shop({ "wait.sh": WAIT, "CLAUDE.md": "Name every file in lower case.\n" }, WHERE);
      const failures = [{ fail: 429, headers: { "retry-after": "0", "retry-after-ms": "10" } }];
      let signedIn = false;
      const model = await realAgent(world, runtime, () =>
        signedIn ? (failures.shift() ?? { run: "sh wait.sh" }) : { fail: 401 },
      );

      const refused = await world.cli(["run", GOAL, "--check", "sh check.sh", "--allow", "sh wait.sh"]);
      expect(refused.status, refused.stderr).not.toBe(0);
      expect(model.exchanges[0].conversation.raw).toContain("Name every file in lower case.");
      const [{ id, failure, attempts }] = await jobsOf(world, "implement");
      expect(attempts).toHaveLength(1);
      expect(failure.kind).toBe("login");
      expect(refused.stdout + refused.stderr).toContain(failure.hint);
      expect(refused.stdout + refused.stderr).not.toContain("made-up-key");

      signedIn = true;
      if (runtime === "gemini") delete world.env.GEMINI_CLI_NO_RELAUNCH;
      const resumed = world.start(`resume ${id} retry`);
      // Searching the disk is dear, so it begins only once the model has asked for the command.
      await world.waitFor(() => model.exchanges.some(({ move }) => "run" in move), "the model's call");
      await world.waitFor(() => filesNamed(world, "waiting").length > 0, "the agent's command to start");
      const showsCall = (output) => {
        const { usingTool, activity } = heard(runtime, output.split("\n")).transcript;
        return usingTool && activity.includes("wait.sh");
      };
      await world.waitFor(() => outputsIn(world).some(showsCall), "its output to show the running command");

      expect((await world.cli(`job cancel ${id}`)).status).toBe(0);
      await resumed.finished;
      expect(world.processes()).toEqual([]);

      const [cancelled] = await jobsOf(world, "implement");
      const waitedFor = cancelled.attempts.slice(1, -1).map((attempt) => attempt.failure.kind);
      expect(cancelled.state).toBe("cancelled");
      expect(waitedFor).toEqual(RETRIES_ITSELF.includes(runtime) ? [] : ["rate_limit"]);
    },
  );
});

test("gemini shows its model an attached image that it asks to read", async () => {
  const { world } = shop({}, WHERE);
  const model = await realAgent(world, "gemini", ({ prompts, toolResults }) => {
    const file_path = /"shop.png": (.*)/.exec(prompts.join("\n"))?.[1];
    return toolResults.length > 0 ? { say: "A dot." } : { call: "read_file", input: { file_path } };
  });
  writeFileSync(`${world.home}/shop.png`, IMAGE, "base64");

  const asked = await world.cli([
    "agent",
    "ask",
    "gemini",
    "What is it?",
    "--attach",
    `${world.home}/shop.png`,
  ]);
  expect(asked.status, asked.stderr).toBe(0);
  expect(model.exchanges.at(-1).conversation.raw.includes(IMAGE)).toBe(true);
});
