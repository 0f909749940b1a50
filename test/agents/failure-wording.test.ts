import { expect, test } from "vitest";
import { ADAPTERS } from "../../src/agents/adapters.ts";
import { runtimeCommand } from "../../src/engine/agent-jobs/versions.ts";
import { totalUsage } from "../../src/engine/records/usage.ts";
import { heard } from "./heard.ts";

const sessionID = "one";
/** The events with which each program ends on an error, given its words and its class for that error. */
const ENDINGS = {
  claude: (result, error) => [
    { type: "assistant", message: { content: [] }, error },
    { type: "result", subtype: "success", is_error: true, terminal_reason: "api_error", result },
  ],
  codex: (message) => [{ type: "turn.failed", error: { message } }],
  pi: (errorMessage) => [
    { type: "message_end", message: { role: "assistant", content: [], stopReason: "error", errorMessage } },
  ],
  gemini: (message, type) => [
    type
      ? { type: "result", status: "error", error: { type, message: `[API Error: ${message}]` } }
      : { type: "error", message },
  ],
  opencode: (message) => [{ type: "error", sessionID, error: { name: "UnknownError", data: { message } } }],
};

// The words are those in each program's own source or binary.
test.each([
  ["claude", "outage", "API Error: Your computer went to sleep mid-response.", "server_error"],
  ["claude", "outage", "API Error: Stream idle timeout - partial response received", "unknown"],
  ["claude", "outage", "API Error: The response stalled before a response was produced.", "server_error"],
  ["claude", "outage", "API Error: API returned an empty or malformed response (HTTP 200)", "unknown"],
  ["claude", "outage", "This is usually transient; retry in a minute, or sign in again", "unknown"],
  ["claude", "login", "OAuth token revoked · Please run /login"],
  ["claude", "login", "Failed to authenticate: OAuth session expired and could not be refreshed"],
  ["claude", "login", "Words of a later version", "oauth_org_not_allowed"],
  ["claude", "usage_limit", "Your org is out of usage · add funds to continue", "rate_limit"],
  ["claude", "usage_limit", "Your seat type doesn't include extra usage", "rate_limit"],
  ["claude", "token_limit", "Prompt is too long", "invalid_request"],
  ["codex", "outage", "Error while reading the server response: error decoding response body"],
  ["codex", "login", "Your access token could not be refreshed because your refresh token has expired."],
  ["pi", "outage", "terminated: other side closed (UND_ERR_SOCKET)"],
  ["pi", "outage", "Stream ended without finish_reason"],
  ["pi", "outage", "Anthropic stream ended before message_stop"],
  ["pi", "outage", "OAuth refresh failed for anthropic: fetch failed"],
  ["pi", "login", "OAuth refresh failed for anthropic"],
  ["pi", "usage_limit", "Monthly Google AI Ultra allowance reached"],
  ["gemini", "outage", "Model stream ended without a finish reason."],
  ["gemini", "error", "Model stream ended with malformed function call."],
  ["gemini", "login", "invalid_grant", "GaxiosError"],
  ["gemini", "usage_limit", "Resource has been exhausted", "TerminalQuotaError"],
  ["gemini", "rate_limit", "No capacity available for this model", "TerminalQuotaError"],
  ["opencode", "outage", '{"message":"An error occurred.","type":"server_error"}'],
  ["opencode", "login", "Token refresh failed"],
])("%s: %s from `%s`", (runtime, kind, message, errorClass?) => {
  const { failure } = heard(runtime, ENDINGS[runtime](message, errorClass), { status: 1, stderr: "" });
  expect(failure.kind).toBe(kind);
});

test("OpenCode is not left to ask for ever when each reply breaks off", () => {
  const step = [
    { type: "step_start", sessionID },
    { type: "step_finish", sessionID, part: { reason: "unknown" } },
  ];
  expect(heard("opencode", Array(4).fill(step).flat()).transcript.finished).toBe(false);
  expect(heard("opencode", Array(5).fill(step).flat())).toMatchObject({
    transcript: { finished: true },
    failure: { kind: "outage" },
  });
});

test("each of Claude Code's replies counts once, until its result takes their place", () => {
  const usage = { input_tokens: 100_000, cache_read_input_tokens: 50_000, output_tokens: 10 };
  const block = (id) => ({ type: "assistant", message: { id, model: "claude-opus-5", usage, content: [] } });
  const streamed = [block("a"), block("b"), block("a")];
  const modelUsage = { opus: { inputTokens: 300_500, outputTokens: 900, costUSD: 1.2 } };

  const { transcript: cut } = heard("claude", streamed);
  expect(cut.usage).toEqual({ input_tokens: 300_000, output_tokens: 20 });
  expect(cut.estimatedCost).toBeCloseTo(1.05);

  const result = { type: "result", subtype: "success", is_error: false, modelUsage };
  const { transcript: whole } = heard("claude", [...streamed, result]);
  expect(whole.usage).toEqual({ input_tokens: 300_500, output_tokens: 900, cost_usd: 1.2 });
  expect(whole.estimatedCost).toBeUndefined();

  const attempts = [{ usage: cut.usage, failure: { kind: "outage" } }, { usage: whole.usage }];
  const total = totalUsage([{ attempts: attempts.map((attempt) => ({ agent: "claude", ...attempt })) }]);
  expect(total).toMatchObject({ cost_usd: 1.2, partial: ["cost_usd"] });
});

test.each([
  ["claude", "/opt/claude-2.1 --model opus", "/opt/claude-2.1"],
  ["codex", "/bin/npx -y @openai/codex@latest --model m", "/bin/npx -y @openai/codex@latest"],
  ["pi", "/bin/node /opt/pi --model m", "/bin/node /opt/pi"],
  ["claude", "/opt/wrapper --model claude-opus", undefined],
  ["pi", "/opt/pipe", undefined],
])("the version of %s as `%s` is asked of %s", (runtime, line, asked) => {
  const [program, ...args] = line.split(" ");
  expect(runtimeCommand({ program, args, adapter: ADAPTERS[runtime] })?.join(" ")).toBe(asked);
});
