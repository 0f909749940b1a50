import { expect, test } from "vitest";
import { slowTest } from "../support/size.ts";
import { heard } from "./heard.ts";
import { inOrder } from "./model-server.ts";
import { realAgent } from "./real-agent.ts";
import { APPROVAL, jobsOf, shop } from "./shop.ts";

const RUN = ["run", "Add the price and the tax", "--check", "sh check.sh", "--merge"];
const WORK = { run: "echo 100 > price.txt; echo 19 > tax.txt" };
const RAMBLING = { say: "[test add] [test add] [test", atLimit: true };
const WINDOW_FULL = {
  fail: 400,
  code: "exceed_context_size_error",
  message: "request (1162 tokens) exceeds the available context size (1024 tokens), try increasing it",
};

const kindsOf = ({ attempts }) => attempts.map(({ failure }) => failure?.kind);

slowTest("a session that outgrows its model is left behind, and the run says what to raise", async () => {
  const { world, repository } = shop();
  const base = repository.git("rev-parse", "main");
  let driver = inOrder(WORK, RAMBLING);
  const model = await realAgent(world, "pi", (conversation) => {
    if (!conversation.tools.includes("bash")) return { say: APPROVAL };
    const move = driver(conversation);
    if (move === RAMBLING) driver = () => WINDOW_FULL;
    return move;
  });

  const stopped = await world.cli(RUN);
  expect(stopped.status).toBe(1);
  expect(stopped.stdout).toMatch(/exceeds the available context size[\s\S]*Raise the model's context window/);
  expect(repository.git("rev-parse", "main")).toBe(base);

  driver = () => ({ say: "Both files are there." });
  expect((await world.cli(["resume", "retry"])).status).toBe(0);

  const [job] = await jobsOf(world, "implement");
  expect(kindsOf(job)).toEqual(["token_limit", "token_limit", undefined]);
  expect(new Set(job.attempts.map(({ session }) => session.id)).size).toBe(3);
  expect(model.exchanges.at(-2).conversation.prompts).toEqual([expect.stringContaining("## Work so far")]);
  expect(repository.git("show", "main:tax.txt")).toContain("19");
});

test("a tool that the model made up is nothing for a person to allow", async () => {
  const { world } = shop();
  await realAgent(world, "pi", inOrder({ call: "write_file" }, { say: "I have added both." }));

  const { status, stdout } = await world.cli([...RUN, "--rounds", "1"]);
  expect(stdout).toContain("Not done after 1 round.");
  expect(stdout).not.toContain("allow");
  expect(status).toBe(1);
});

test("Gemini CLI's made-up tools are told from those that a policy took away", () => {
  const call = (tool_name) => [
    { type: "tool_use", tool_id: "1", tool_name, parameters: {} },
    {
      type: "tool_result",
      tool_id: "1",
      error: { type: "tool_not_registered", message: `Tool "${tool_name}" not found.` },
    },
  ];
  const { transcript } = heard("gemini", [...call("run_tests"), ...call("write_file")]);
  expect(transcript.denials).toEqual(["write_file"]);
});

test("OpenCode's made-up tools are told from those that a permission took away", () => {
  const state = { status: "error", input: {}, error: "Model tried to call unavailable tool 'invalid'." };
  const call = (tool) => ({ type: "tool_use", sessionID: "s", part: { tool, callID: tool, state } });
  const events = [{ type: "step_start", sessionID: "s" }, call("run_tests"), call("bash")];
  expect(heard("opencode", events).transcript.denials).toEqual(["bash"]);
});

test.each([
  ["token_limit", '500: {"code":500,"message":"Context size has been exceeded.","type":"server_error"}'],
  ["token_limit", "400: input (9000 tokens) is larger than the max context size (8192 tokens). skipping"],
  ["token_limit", "400: prompt too long; exceeded max context length by 12 tokens"],
  ["token_limit", "400: This model's maximum context length is 4096 tokens."],
  ["token_limit", "400: context_length_exceeded"],
  ["token_limit", "Your input exceeds the context window of this model"],
  ["outage", '503: {"message":"Loading model","type":"unavailable_error"}'],
  ["outage", "500: context deadline exceeded"],
])("%s from `%s`", (kind, errorMessage) => {
  const message = { role: "assistant", content: [], stopReason: "error", errorMessage };
  expect(heard("pi", [{ type: "message_end", message }]).failure.kind).toBe(kind);
});
