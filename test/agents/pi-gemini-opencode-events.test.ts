import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ADAPTERS } from "../../src/agents/adapters.ts";
import { simpleCommands } from "../../src/agents/arguments.ts";
import { heard } from "./heard.ts";

const PROSE = "A 429 means the quota is exceeded, and a 401 is Unauthorized. Session not found.";

const piReply = (stopReason, text, more = {}) => ({
  type: "message_end",
  message: { role: "assistant", content: [{ type: "text", text }], stopReason, ...more },
});
const PI_START = [{ type: "session", id: "s" }, { type: "turn_start" }];

const GEMINI_START = [
  { type: "init", session_id: "s" },
  { type: "message", role: "user", content: "The prompt" },
];
const geminiSays = (content) => ({ type: "message", role: "assistant", content, delta: true });
const geminiFails = (message) => ({ type: "result", status: "error", error: { type: "Error", message } });
const GEMINI_END = { type: "result", status: "success" };

const openCode = (type, part = {}) => ({ type, sessionID: "s", part });
const openCodeStep = (text, reason, more = {}) => [
  openCode("step_start"),
  openCode("text", { text }),
  openCode("step_finish", { reason, ...more }),
];

describe.each([
  ["pi", [...PI_START, piReply("stop", PROSE)]],
  ["gemini", [...GEMINI_START, geminiSays(PROSE.slice(0, 9)), geminiSays(PROSE.slice(9)), GEMINI_END]],
  ["opencode", openCodeStep(PROSE, "stop")],
])("%s", (runtime, events) => {
  test("prose about failures is an answer, whatever other lines come between", () => {
    const garbage = fc.oneof(fc.string(), fc.json(), fc.constant('{"type":"result","stat'));
    const noise = fc.array(garbage, { minLength: events.length, maxLength: events.length });

    fc.assert(
      fc.property(noise, (lines) => {
        const mixed = events.flatMap((event, index) => [event, lines[index]]);
        const { answer, transcript } = heard(runtime, mixed, { status: 0, stderr: PROSE });
        expect(answer).toBe(PROSE);
        expect(transcript.session).toBe("s");
        expect(transcript.usage).toEqual({});
      }),
      { seed: 1 },
    );
  });

  test("a stream that breaks off is a plain failure, whatever was said", () => {
    const { failure, transcript } = heard(runtime, events.slice(0, -1), { status: 1, stderr: PROSE });
    expect(failure.kind).toBe("error");
    expect(transcript.finished).toBe(false);
  });
});

describe("Pi", () => {
  const failed = (errorMessage) => piReply("error", "", { errorMessage });

  test.each([
    ['401: {"message":"No.","code":"invalid_api_key"}', "login"],
    ['429: {"message":"No.","code":"rate_limit_exceeded"}', "rate_limit"],
    ['429: {"message":"No.","code":"insufficient_quota"}', "usage_limit"],
    ["429: You've reached today's allowance.", "usage_limit"],
    ["Throttling error: Too many tokens.", "rate_limit"],
    ['503: {"message":"No.","code":"server_error"}', "outage"],
    ["Connection error.: connect ECONNREFUSED 127.0.0.1:1", "outage"],
  ])("exits 0 after %s, a failure of the kind %s", (message, kind) => {
    expect(heard("pi", [...PI_START, failed(message)]).failure.kind).toBe(kind);
  });

  test("a fault that it has tried again as often as it may is an outage, whatever its words", () => {
    const fault = failed("Provider returned an empty response");
    const retry = (attempt) => ({ type: "auto_retry_start", attempt, maxAttempts: 3 });

    expect(heard("pi", [fault, retry(3), fault]).failure.kind).toBe("outage");
    expect(heard("pi", [fault, retry(1), failed("No such model")]).failure.kind).toBe("error");
  });

  test("may recover by itself, and every request counts", () => {
    const usage = { input: 70, output: 7, cacheRead: 30, cacheWrite: 5, cost: { total: 0.25 } };
    const { answer, transcript } = heard("pi", [
      ...PI_START,
      piReply("toolUse", "Looking.", { usage }),
      failed("429: busy"),
      { type: "agent_end" },
      piReply("stop", "Done.", { usage }),
    ]);

    expect(answer).toBe("Done.");
    expect(transcript.usage).toMatchObject({ input_tokens: 210, output_tokens: 14, cost_usd: 0.5 });
    expect(transcript.finished).toBe(false);
  });

  test("a reply that is cut off or empty is no answer", () => {
    expect(heard("pi", [piReply("length", "Half")]).failure.message).toContain("cut off");
    expect(heard("pi", [piReply("stop", "")]).failure.message).toBe("Pi ended without an answer.");
  });

  test("is busy while a tool runs", () => {
    const call = { toolCallId: "1", toolName: "bash" };
    const start = { type: "tool_execution_start", ...call, args: { command: "npm test" } };
    const end = { type: "tool_execution_end", ...call, isError: true };

    expect(heard("pi", [start]).transcript).toMatchObject({ usingTool: true, activity: "running npm test" });
    expect(heard("pi", [start, { ...end, result: {} }]).transcript.usingTool).toBe(false);
  });
});

describe("Gemini CLI", () => {
  const ADVICE = "\nPlease wait and try again later. To increase your limits, request a quota increase";

  test.each([
    ["[API Error: No.]", 145, { kind: "login", message: "No." }],
    ["[API Error: No.]", 247, { kind: "outage" }],
    ["[API Error: Incomplete JSON segment at the end]", 1, { kind: "outage" }],
    ["[API Error: No.]", 144, { kind: "error" }],
    [`[API Error: No.]${ADVICE}`, undefined, { kind: "rate_limit", message: "No." }],
    [
      `[API Error: You have exhausted your daily quota on this model.]${ADVICE}`,
      173,
      { kind: "usage_limit" },
    ],
    [
      `[API Error: You exceeded your current quota.\nSuggested retry after 20s.]${ADVICE}`,
      173,
      { kind: "rate_limit", retryAfterMs: 20_000 },
    ],
    [
      `[API Error: You have exhausted your capacity on this model. Your quota will reset after 2s.]${ADVICE}`,
      173,
      { kind: "rate_limit", retryAfterMs: 2000 },
    ],
  ])("%j with the exit status %s is %j", (message, status, expected) => {
    const { failure } = heard("gemini", [...GEMINI_START, geminiFails(message)], { status, stderr: "" });
    expect(failure).toMatchObject(expected);
  });

  test("without a key it exits before any event", () => {
    expect(heard("gemini", [], { status: 41, stderr: "" }).failure.kind).toBe("login");
  });

  test("words before a tool call are no answer, and only a refused call is a denial", () => {
    const call = (tool_name, parameters, type, message = "No.") => [
      { type: "tool_use", tool_id: "1", tool_name, parameters },
      { type: "tool_result", tool_id: "1", error: { type, message } },
    ];
    const { failure, transcript } = heard("gemini", [
      geminiSays("Looking."),
      ...call("run_shell_command", { command: "make" }, "policy_violation"),
      ...call("read_file", { file_path: "a" }, "file_not_found"),
      ...call(
        "replace",
        { file_path: "Makefile" },
        "policy_violation",
        "Modifying build configuration files",
      ),
      ...call("glob", { pattern: "*" }, "tool_not_registered"),
      GEMINI_END,
    ]);

    expect(failure.kind).toBe("error");
    expect(transcript.denials).toEqual(["make", expect.stringMatching(/^replace Makefile .*another agent/)]);
  });
});

describe("OpenCode", () => {
  const failed = (data) => ({ type: "error", sessionID: "s", error: { name: "APIError", data } });

  test.each([
    [401, "invalid_api_key", "login"],
    [429, "rate_limit_exceeded", "rate_limit"],
    [429, "insufficient_quota", "usage_limit"],
    [503, "server_error", "outage"],
  ])("a %i with the code %s is a failure of the kind %s", (statusCode, code, kind) => {
    const event = failed({ message: "No.", statusCode, responseBody: JSON.stringify({ error: { code } }) });
    expect(heard("opencode", [event]).failure).toMatchObject({ kind, message: "No." });
  });

  test("only a tool call that our plugin announced excuses its silence", () => {
    const replying = [{ type: "deskmoot_alive" }, openCode("step_start")];
    const starts = (sessionID, callID) => ({
      type: "deskmoot_tool",
      sessionID,
      callID,
      tool: "task",
      input: {},
    });
    const calling = [...replying, starts("s", "1"), starts("subagent", "2")];
    const ends = openCode("tool_use", { tool: "task", callID: "1", state: { input: {} } });
    const busy = (events) => heard("opencode", events).transcript.usingTool;

    expect([replying, calling, [...calling, ends]].map(busy)).toEqual([false, true, false]);
    expect(busy([openCode("step_start")]), "with no plugin").toBe(true);
  });

  test("when it is ended while it waits to try again, its log gives the cause", () => {
    const stalled = (message) => ({
      status: undefined,
      stderr: `level=ERROR message="stream error" mode=primary error.error="AI_APICallError: ${message}"\n`,
    });

    expect(heard("opencode", [], stalled("You exceeded your current quota")).failure.kind).toBe(
      "usage_limit",
    );
    expect(heard("opencode", [], stalled("No.")).failure.kind).toBe("outage");
  });

  test("the last step is the answer unless it is cut off, and every step counts", () => {
    const spent = {
      cost: 0.25,
      tokens: { input: 70, output: 5, reasoning: 2, cache: { read: 30, write: 0 } },
    };
    const first = openCodeStep("Looking.", "tool-calls", spent);

    expect(heard("opencode", first).transcript.finished).toBe(false);
    expect(heard("opencode", [...first, ...openCodeStep("Half", "length")]).failure.message).toContain(
      "cut off",
    );
    expect(heard("opencode", [...first, ...openCodeStep("Done.", "stop", spent)])).toMatchObject({
      answer: "Done.",
      transcript: { finished: true, usage: { input_tokens: 200, output_tokens: 14, cost_usd: 0.5 } },
    });
  });
});

test.each([
  ["claude", ["--continue"]],
  ["codex", ["--search", "--dangerously-bypass-hook-trust", "--cd", "elsewhere"]],
  ["pi", ["-c"]],
  ["opencode", ["--yolo", "--dangerously-skip-permissions", "--continue", "--dir", "elsewhere"]],
])("a headless %s is not given %j", (runtime, args) => {
  const request = { executable: runtime, cwd: "/shop", env: {}, mode: "read", allow: [] };
  expect(ADAPTERS[runtime].launch({ ...request, args })).toEqual(
    ADAPTERS[runtime].launch({ ...request, args: [] }),
  );
});

test("a reviewer's Pi gets no tool from the portfolio's arguments", () => {
  const request = {
    executable: "pi",
    args: ["--tools", "bash"],
    cwd: "/shop",
    env: {},
    allow: [],
    scratch: "",
  };
  expect(ADAPTERS.pi.launch({ ...request, mode: "read" }).argv).not.toContain("bash");
  expect(ADAPTERS.pi.launch({ ...request, mode: "edit" }).argv).toContain("bash");
});

test.each([
  ["npm ci && npm test 2>&1 | tee log", ["npm ci", "npm test", "tee log"]],
  [`(cd web; node -e "a(); b > c") > out`, ["cd web", `node -e "a(); b > c"`]],
  ["make -j$(nproc) 'a|b'", ["make -j$(nproc) 'a|b'"]],
])("the line %s holds the commands %j", (line, commands) => {
  expect(simpleCommands(line)).toEqual(commands);
});
