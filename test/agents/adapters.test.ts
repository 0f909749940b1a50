import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ADAPTERS, adapterFor } from "../../src/agents/adapters.ts";
import { withoutOptions } from "../../src/agents/arguments.ts";
import { providerFailure } from "../../src/agents/failures.ts";
import { installedAgents, keysInUse, programVersion } from "../../src/agents/installed.ts";
import { findProgram } from "../../src/base/paths.ts";
import { scratch } from "../support/scratch.ts";
import { heard } from "./heard.ts";

test("an entry's runtime decides its adapter, and otherwise its executable's name", () => {
  expect(adapterFor({ executable: "/opt/bin/codex" }).runtime).toBe("codex");
  expect(adapterFor({ runtime: "command", executable: "claude" }).runtime).toBe("command");
  expect(() => adapterFor({ executable: "sh" })).toThrow("does not tell which runtime");
  expect(() => adapterFor({ runtime: "constructor", executable: "claude" })).toThrow("no runtime named");
});

test("only programs that can run count as installed, strongest first", async () => {
  const world = scratch();
  world.write({
    "bin/opencode": "#!/bin/sh\necho 1.2; exit 1\n",
    "bin/claude": "#!/bin/sh\necho '2.1.0 (Claude Code)'\n",
    "bin/codex": "not executable",
    "bin/pi/file": "a folder",
  });

  expect(installedAgents(world.env).map(({ id }) => id)).toEqual(["claude", "opencode"]);
  expect(findProgram("~/../bin/claude", world.env)).toBe(`${world.bin}/claude`);
  expect(findProgram("vitest", { PATH: "node_modules/.bin" })).toBeUndefined();
  expect(await programVersion([`${world.bin}/claude`], world.env)).toBe("2.1.0");
  expect(await programVersion([`${world.bin}/opencode`], world.env)).toBeUndefined();
  expect(await programVersion([`${world.bin}/absent`], world.env)).toBeUndefined();
  expect(keysInUse(ADAPTERS.claude, { ANTHROPIC_API_KEY: "made-up", ANTHROPIC_AUTH_TOKEN: "" })).toEqual([
    "ANTHROPIC_API_KEY",
  ]);
});

test("an option that the adapter decides is dropped however it is spelt", () => {
  const args = ["--yolo", "-s", "a", "-sb", "--sandbox=c", "--sandbox", "d", "--search", "--model", "m"];
  const kept = withoutOptions(args, { switches: ["--yolo"], valued: ["--sandbox", "-s"] });
  expect(kept).toEqual(["--search", "--model", "m"]);
});

test.each([
  ["unexpected status 401 Unauthorized: bad key", "login"],
  ["Not logged in · Please run /login", "login"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "rate_limit"],
  ["Quota exceeded for requests per minute", "rate_limit"],
  ["Rate limit reached. Try again in 3h", "usage_limit"],
  ["You’ve hit your usage limit. Try again later.", "usage_limit"],
  ["You've hit your limit · resets 3pm", "usage_limit"],
  ["Credit balance is too low", "usage_limit"],
  ["API Error: 529 Overloaded", "outage"],
  ["Connection failed: error sending request", "outage"],
  ["API Error: 400 The prompt has 429 images", "error"],
])("the error %j is a failure of the kind %s", (message, kind) => {
  expect(providerFailure({ message }, "Sign in.").kind).toBe(kind);
});

test("no output makes an event reader throw or find an answer", () => {
  const type = fc.constantFrom("result", "system", "assistant", "item.completed", "turn.completed", "error");
  const event = fc.record({ type, message: fc.jsonValue(), item: fc.jsonValue(), usage: fc.jsonValue() });
  const streaming = Object.keys(ADAPTERS).filter((runtime) => ADAPTERS[runtime].streams);

  fc.assert(
    fc.property(fc.constantFrom(...streaming), fc.array(fc.oneof(fc.string(), event)), (runtime, events) => {
      expect(heard(runtime, events).failure).toBeDefined();
    }),
    { seed: 1 },
  );
});

describe("a command", () => {
  test("is judged by its exit status alone", () => {
    expect(heard("command", ["429", "", "quota"]).answer).toBe("429\n\nquota");
    expect(heard("command", [], { status: 75, stderr: "" }).failure.kind).toBe("rate_limit");
    expect(heard("command", ["fine"], { status: 2, stderr: "429" }).failure).toEqual({
      kind: "error",
      message: "The agent's program exited with status 2: 429",
    });
  });

  test("keeps the end of an answer that is too long", () => {
    const { answer } = heard("command", [...Array(20).fill("x".repeat(1_000_000)), "the result"]);
    expect(answer.length).toBeLessThan(4_200_000);
    expect(answer.startsWith("[The start of this answer is left out.]\n")).toBe(true);
    expect(answer.endsWith("\nthe result")).toBe(true);
  });
});

describe("Claude Code", () => {
  const retry = (attempt, error_status) => ({
    type: "system",
    subtype: "api_retry",
    attempt,
    error_status,
    error: "failed",
  });

  test("is not left to retry a bad key for minutes", () => {
    expect(heard("claude", [retry(1, 401)]).transcript.finished).toBe(false);
    expect(heard("claude", [retry(3, 529)]).transcript.finished).toBe(false);
    expect(heard("claude", [retry(3, 401)])).toMatchObject({
      transcript: { finished: true },
      failure: { kind: "login" },
    });
  });

  test("is busy from a tool's call to its result", () => {
    const use = { type: "tool_use", id: "1", name: "Bash", input: { command: "npm test" } };
    const call = { type: "assistant", message: { content: [{ type: "thinking" }, use] } };
    const result = { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "1" }] } };

    expect(heard("claude", [call]).transcript).toMatchObject({
      usingTool: true,
      activity: "running npm test",
    });
    expect(heard("claude", [call, result]).transcript.usingTool).toBe(false);
  });
});

describe("Codex", () => {
  const said = { type: "item.completed", item: { type: "agent_message", text: "Done." } };
  const completed = { type: "turn.completed", usage: { input_tokens: 5, output_tokens: 1 } };
  const ran = (type, status, aggregated_output = "") => ({
    type,
    item: {
      type: "command_execution",
      id: "1",
      command: "/bin/bash -lc 'npm test'",
      status,
      aggregated_output,
    },
  });

  test("may recover from an error event", () => {
    expect(heard("codex", [{ type: "error", message: "status 429" }, said, completed]).answer).toBe("Done.");
  });

  test("is busy while a command runs, and its words before one are no answer", () => {
    const started = ran("item.started", "in_progress");
    expect(heard("codex", [started]).transcript).toMatchObject({
      usingTool: true,
      activity: "running npm test",
    });
    expect(
      heard("codex", [said, started, ran("item.completed", "completed"), completed]).answer,
    ).toBeUndefined();
  });

  test("has a working sandbox if any command ran, whatever another printed", () => {
    const events = [
      ran("item.completed", "failed", "bwrap: no"),
      ran("item.completed", "failed", "1 failing"),
    ];
    expect(heard("codex", [...events, said, completed]).answer).toBe("Done.");
  });
});
