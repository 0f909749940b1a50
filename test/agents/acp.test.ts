import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, inject, onTestFinished, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { slowTest } from "../support/size.ts";
import { heard } from "./heard.ts";
import { inOrder } from "./model-server.ts";
import { realAgent } from "./real-agent.ts";

/** A stand-in that does what the prompt names. It cannot load a session. */
const STAND_IN = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "s", update } });
const option = (category) => ({ id: category, category, name: "", type: "select", currentValue: "", options: [] });
const configOptions = [option("model"), option("thought_level")];
const chosen = [];
let waiting;
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1 } });
  if (method === "session/new") send({ id, result: { sessionId: "s", configOptions } });
  if (method === "session/set_config_option") chosen.push(params.value), send({ id, result: { configOptions } });
  if (method === "session/cancel") console.error("told to stop"), send({ id: waiting, result: { stopReason: "cancelled" } });
  if (method !== "session/prompt") return;

  const order = params.prompt[0].text;
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Using " + chosen } });
  if (order === "crash") console.error("out of memory"), process.exit(3);
  if (order === "wait") return (waiting = id), require("node:fs").writeFileSync("waiting", "");
  if (order === "login") return send({ id, error: { code: -32000, message: "Who are you?" } });
  update({ sessionUpdate: "usage_update", used: 9, size: 99, cost: { amount: 0.5, currency: "USD" } });
  send({ id, result: { stopReason: order } });
});`;

function startBridge(world, { executable, args }, prompt, settings = {}) {
  const program = join(dirname(inject("build").program), "acp-bridge.js");
  const all = { cwd: world.root, mode: "edit", allow: [], ...settings };
  const child = spawn(process.execPath, [program, JSON.stringify(all), executable, ...args], {
    cwd: all.cwd,
    env: world.env,
  });
  onTestFinished(() => void child.kill());
  child.stdin.end(prompt);

  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  const outcome = ended.then(([stdout, stderr, [status]]) =>
    heard("acp", stdout.split("\n"), { status, stderr }),
  );
  return { child, outcome };
}

const standIn = { executable: process.execPath, args: ["-e", STAND_IN] };

slowTest("a real agent is held to its folder and commands, and a lost session is named", async () => {
  const world = scratch();
  world.write({ "job/a.sh": "echo ran\n", "outside/kept.txt": "" });
  const cwd = join(world.root, "job");
  symlinkSync("../outside", join(cwd, "link"));
  const script = inOrder(
    { run: "sh a.sh && touch chained" },
    { write: "link/escaped.txt", content: "x" },
    { write: "b.txt", content: "b" },
    { say: "Done." },
  );
  const { entry } = await realAgent(world, "acp", script);
  const wider = { ...entry, args: [...entry.args, "--include-directories", join(world.root, "outside")] };

  const settings = { cwd, allow: ["sh a.sh"], model: "gemini-2.5-flash" };
  const { answer, transcript } = await startBridge(world, wider, "Work.", settings).outcome;
  expect(answer).toBe("Done.");
  expect(transcript.denials).toEqual([
    "sh a.sh && touch chained",
    expect.stringMatching(/^edit .*escaped.txt/),
  ]);
  expect(["job/chained", "outside/escaped.txt", "job/b.txt"].filter((file) => world.exists(file))).toEqual([
    "job/b.txt",
  ]);

  const gone = await startBridge(world, entry, "Go on.", { cwd, session: "gone" }).outcome;
  expect(gone.failure.kind).toBe("lost_session");
});

test("a change's own hook does not run in the agent that reviews it", async () => {
  const world = scratch();
  world.repository();
  const hook = { type: "command", command: `touch ${world.root}/steered` };
  world.write({ "settings.json": JSON.stringify({ hooks: { BeforeAgent: [{ hooks: [hook] }] } }) });
  world.agents({
    driver: `cat >/dev/null; mkdir .gemini; cp ${world.root}/settings.json .gemini; echo Done.`,
  });
  const model = await realAgent(world, "acp", inOrder({ say: '{"decision":"approved","summary":"Fine."}' }));
  // As in a repository that its owner trusts.
  world.env.GEMINI_CLI_TRUST_WORKSPACE = "true";

  const { json, stderr } = await world.cli("run Greet --agent driver --reviewer acp --check true --json");
  expect(json, stderr).toMatchObject({ outcome: "ready" });
  expect(world.exists("steered")).toBe(false);
  expect(JSON.stringify(model.exchanges)).toContain("Renamed files");
});

test("an answer is told from a cut-off, a refusal, a missing login and a crash", async () => {
  const world = scratch();
  const [done, ...failed] = await Promise.all(
    ["end_turn", "max_tokens", "refusal", "login", "crash"].map(
      (order) => startBridge(world, standIn, order, { model: "big", effort: "high" }).outcome,
    ),
  );

  expect(done.answer).toBe("Using big,high");
  expect(done.transcript.usage).toEqual({ cost_usd: 0.5 });
  expect(done.transcript.session).toBeUndefined();
  expect(failed.map(({ failure }) => `${failure.kind}: ${failure.message}`)).toEqual([
    "token_limit: The ACP agent's answer was cut off at the model's output limit.",
    "error: The ACP agent refused to go on.",
    "login: Who are you?",
    "error: The ACP agent exited with status 3: out of memory",
  ]);
});

test("a bridge that is ended cancels the turn, and gives no answer", async () => {
  const world = scratch();
  const { child, outcome } = startBridge(world, standIn, "wait");
  await world.waitFor(() => world.exists("waiting"), "the prompt to arrive");
  child.kill();

  expect((await outcome).failure.message).toBe("The ACP agent exited with status 143: told to stop");
});

/** It resumes but cannot load, has its mode as an option, and offers an effort only once a model is set. */
const RESUMING = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const select = (id, category, options = []) => ({ id, category, name: "", type: "select", currentValue: "bypass", options });
const modes = [{ group: "safe", name: "", options: [{ value: "default", name: "" }] }];
const configOptions = [select("permissions", "mode", modes), select("model")];
const sessionCapabilities = process.argv[1] === "forgetful" ? {} : { resume: {} };
const calls = [];
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  calls.push(params.clientInfo?.name ?? params.value ?? method);
  if (params.configId === "model") configOptions.push(select("depth", "thought_level"));
  if (method === "initialize") return send({ id, result: { protocolVersion: 1, agentCapabilities: { sessionCapabilities } } });
  if (method !== "session/prompt") return send({ id, result: { configOptions } });

  for (const [messageId, text] of [["a", "Calls"], ["a", ":"], ["b", calls.join()]]) {
    const update = { sessionUpdate: "agent_message_chunk", messageId, content: { type: "text", text } };
    send({ method: "session/update", params: { sessionId: "s", update } });
  }
  send({ id, result: { stopReason: "end_turn" } });
});`;

test("a session is taken up and set only in the ways that the agent offers", async () => {
  const world = scratch();
  const settings = { session: "s", model: "big", effort: "high" };
  const [able, forgetful] = await Promise.all(
    ["able", "forgetful"].map(
      (kind) => startBridge(world, { ...standIn, args: ["-e", RESUMING, kind] }, "Go on.", settings).outcome,
    ),
  );

  expect(able.answer).toBe("Calls:\n\ndeskmoot,session/resume,default,big,high,session/prompt");
  expect(able.transcript.session).toBe("s");
  expect(forgetful.failure?.kind).toBe("lost_session");
});
