import { expect, test } from "vitest";
import { APPROVE, EDIT, failureKinds, faultWorld } from "./world.ts";

const print = (...events) => events.map((event) => `echo '${JSON.stringify(event)}'`).join("\n");
const codexAnswer = (input_tokens) =>
  print(
    { type: "item.completed", item: { type: "agent_message", text: "Began the parser." } },
    { type: "turn.completed", usage: { input_tokens, output_tokens: 10 } },
  );
const thread = (thread_id) => print({ type: "thread.started", thread_id });
const KEEP_PROMPT = `cat > ~/"\${DESKMOOT_JOB#*.}.$DESKMOOT_ATTEMPT"`;

test("a rate limit and a malformed verdict are tried again, and cost no round", async () => {
  const world = faultWorld({
    driver: `[ $DESKMOOT_ATTEMPT -lt 3 ] && exit 75; ${EDIT}`,
    reviewer: `${KEEP_PROMPT}; [ $DESKMOOT_ATTEMPT = 1 ] && echo '{"decision":"fine"}' || ${APPROVE}`,
    limits: { backoff: "1ms" },
  });

  expect((await world.run("--check true --rounds 1")).json).toMatchObject({ outcome: "ready", rounds: 1 });
  expect(failureKinds(world.job("implement 1"))).toEqual(["rate_limit", "rate_limit", undefined]);
  expect(failureKinds(world.job("review"))).toEqual(["malformed", undefined]);
  expect(world.read("home/review-1.2")).toContain("Your last answer could not be used");
});

test("a usage limit hands the seat on, with the task, the checkpoint and the work", async () => {
  const world = faultWorld({ driver: `${KEEP_PROMPT}; cp half whole` });
  world.driveAs(
    "codex",
    `${thread("t1")}
     [ -e begun ] || { touch begun; ${codexAnswer(5)}; exit; }
     echo half > half
     ${print({ type: "turn.failed", error: { message: "You have hit your usage limit." } })}`,
  );
  const { json } = await world.run("--check 'test -e whole'");

  expect(json).toMatchObject({ outcome: "ready", rounds: 2, reviews: [{ reviewer: "reviewer" }] });
  expect(json.notices).toContain("codex is at its limit, so driver takes over with the work so far.");
  expect(world.read("home/implement-2.2")).toMatch(
    /Do the work.*came back.*Began the parser.*\(codex\) began/s,
  );
});

test("running totals count once, and a lost session starts afresh at no cost of a round", async () => {
  const world = faultWorld();
  world.driveAs(
    "codex",
    `${KEEP_PROMPT}
     case "$DESKMOOT_JOB $*" in
       *implement-1*) touch one; ${thread("t1")}; ${codexAnswer(1000)} ;;
       *implement-2*resume*) touch two; ${thread("t1")}; ${codexAnswer(1800)} ;;
       *resume*) echo "no rollout found for thread t1" >&2; exit 1 ;;
       *) touch three; ${thread("t2")}; ${codexAnswer(2000)} ;;
     esac`,
  );
  const { json } = await world.run("--check 'test -e three' --reviewer reviewer");

  expect(json).toMatchObject({ outcome: "ready", rounds: 3, usage: { input_tokens: 3800 } });
  expect(world.job("implement 2").attempts[0].usage.input_tokens).toBe(800);
  expect(failureKinds(world.job("implement 3"))).toEqual(["lost_session", undefined]);
  expect(world.read("home/implement-3.2")).toMatch(/Do the work.*git stash.*came back/s);
});

test("a session that cannot be taken up is left, however the runtime words that", async () => {
  const world = faultWorld();
  world.driveAs(
    "codex",
    `case "$*" in *resume*) echo "That is no id of mine." >&2; exit 2 ;; esac
     [ -e one ] && touch two; touch one; ${thread("t1")}; ${codexAnswer(5)}`,
  );
  const { json } = await world.run("--check 'test -e two' --reviewer reviewer");

  expect(json).toMatchObject({ outcome: "ready", rounds: 2 });
  expect(failureKinds(world.job("implement 2"))).toEqual(["lost_session", undefined]);
});

test("a denied tool that stopped the work is named, and so is a key in use, but never its value", async () => {
  const world = faultWorld();
  const permission_denials = [{ tool_name: "Bash", tool_input: { command: "make codegen" } }];
  const result = { type: "result", subtype: "success", is_error: false, result: "Done.", permission_denials };
  world.driveAs("claude", `env > ~/environment\n${print(result)}`);

  const env = { ANTHROPIC_API_KEY: "made-up-key", CLAUDECODE: "1", CLAUDE_CONFIG_DIR: "/settings" };
  const { status, json, stdout, stderr } = await world.run("--check true", { env });

  expect([status, json.rounds]).toEqual([3, 1]);
  expect(`${json.reason} ${json.hint}`).toMatch(/make codegen.*allow/);
  expect(stderr).toContain("ANTHROPIC_API_KEY");
  expect(stdout + stderr).not.toContain("made-up-key");
  expect(world.read("home/environment").match(/^(CLAUDECODE|CLAUDE_CONFIG_DIR)=/gm)).toEqual([
    "CLAUDE_CONFIG_DIR=",
  ]);
});

test("a denied tool is named when the rounds run out, though the driver changed files", async () => {
  const world = faultWorld();
  const permission_denials = [{ tool_name: "Bash", tool_input: { command: "make codegen" } }];
  const result = { type: "result", subtype: "success", is_error: false, result: "Done.", permission_denials };
  world.driveAs("claude", `touch half\n${print(result)}`);

  expect((await world.run("--check false --rounds 1")).json.reason).toMatch(/Not done.*make codegen.*allow/);
});

test("an edit of the user's checkout is reported and left there", async () => {
  const world = faultWorld({
    driver: `${EDIT}; cd ~/../shop; touch new; git add new; git commit -m New; echo stray >> README.md`,
  });
  const { json } = await world.run("--check true");

  expect(json.notices.join("\n")).toContain("Your checkout changed while driver worked: README.md, new.");
  expect(world.repository.read("README.md")).toContain("stray");
});
