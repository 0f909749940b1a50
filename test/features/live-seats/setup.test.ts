import { lstatSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pendingMail } from "../../../src/desk/mail/queue.ts";
import { edit } from "../../../src/features/live-seats/wiring/install.ts";
import { parseJsonSettings } from "../../../src/features/live-seats/wiring/settings-text.ts";
import { hookGroup } from "../../../src/features/live-seats/wiring/wiring.ts";
import { CART, LEAD, office } from "../../desk/mail/office.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

const OWN_HOOK = '{ "hooks": [{ "type": "command", "command": "say done" }] }';
const SETTINGS = {
  claude: {
    ".claude.json": '{"numStartups":3,"mcpServers":{}}',
    ".claude/settings.json": `{\n\t"hooks": {\n\t\t"Stop": [${OWN_HOOK}]\n\t}\n}`,
  },
  codex: { ".codex/config.toml": '# Mine\r\nmodel = "x"\r\n\r\n[mcp_servers.docs] # too\r\ncommand = "d"' },
  gemini: { ".gemini/settings.json": '\uFEFF{\r\n    "ui": {} // Mine\r\n}\r\n' },
  opencode: { ".config/opencode/opencode.jsonc": '{\n  /* Mine */\n  "mcp": {\n    "docs": {},\n  },\n}\n' },
  pi: { ".pi/agent/settings.json": '{ "extensions": ["mine.ts"] }\n' },
};
const FOLDER_VARIABLES = {
  claude: "CLAUDE_CONFIG_DIR",
  codex: "CODEX_HOME",
  gemini: "GEMINI_CLI_HOME",
  opencode: "OPENCODE_CONFIG_DIR",
  pi: "PI_CODING_AGENT_DIR",
};

function contentsOf(folder) {
  const read = (path) => (lstatSync(path).isDirectory() ? null : readFileSync(path, "utf8"));
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return Object.fromEntries(names.map((name) => [name, read(join(folder, name))]));
}

test.for(Object.keys(SETTINGS))("setup %s is shown, repeatable and undone byte for byte", async (agent) => {
  const world = scratch();
  const call = inProcess(world);
  for (const [name, text] of Object.entries(SETTINGS[agent])) world.write({ [`home/${name}`]: text });
  const before = contentsOf(world.home);

  const { changes } = (await call(`setup ${agent} --dry-run`)).output;
  expect(contentsOf(world.home)).toEqual(before);
  expect((await call(`setup ${agent}`)).output).toMatchObject({ applied: true, changes });
  for (const name of Object.keys(SETTINGS[agent]))
    expect(world.read(`home/${name}`)).toMatch(/deskmoot|pi-extension/);
  expect((await call(`setup ${agent}`)).output).toMatchObject({ applied: false, changes: [] });

  await call(`setup ${agent} --remove`);
  expect(contentsOf(world.home)).toEqual(before);

  world.env[FOLDER_VARIABLES[agent]] = join(world.root, "elsewhere");
  await call(`setup ${agent}`);
  expect([world.exists("elsewhere"), contentsOf(world.home)]).toEqual([true, before]);
  await call(`setup ${agent} --remove`);
  expect(world.exists("elsewhere")).toBe(false);
});

test.for([
  ["claude", ".claude/settings.json", '{\n"hooks": ', "line 2 is not JSON"],
  ["claude", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"],
  ["gemini", ".gemini/settings.json", '{"hooks": {}, "hooks": {}}', 'the key "hooks" twice'],
  ["codex", ".codex/config.toml", "model = ", "line 1 is not TOML"],
  ["codex", ".codex/config.toml", "mcp_servers = {}", "must be written as tables"],
])("setup %s changes nothing when %s holds %s", async ([agent, name, text, reason]) => {
  const world = scratch();
  world.write({ [`home/${name}`]: text });
  const before = contentsOf(world.home);

  expect((await inProcess(world)(`setup ${agent}`)).error.message).toContain(reason);
  expect(contentsOf(world.home)).toEqual(before);
});

test("the user's own server, skill, link and later edits survive", async () => {
  const world = scratch();
  const call = inProcess(world);
  const own = {
    "dotfiles.toml": '[mcp_servers.deskmoot]\ncommand = "mine"\n',
    "home/.codex/skills/deskmoot/SKILL.md": "Mine",
  };
  world.write(own);
  symlinkSync(join(world.root, "dotfiles.toml"), join(world.home, ".codex/config.toml"));

  expect((await world.cli("setup codex")).stdout).toContain("kept your own in place of the MCP server");
  const hooks = JSON.parse(world.read("home/.codex/hooks.json"));
  hooks.hooks.Stop.push(JSON.parse(OWN_HOOK));
  world.write({ "home/.codex/hooks.json": JSON.stringify(hooks) });

  await call("setup codex --remove");
  expect(JSON.parse(world.read("home/.codex/hooks.json"))).toEqual({
    hooks: { Stop: [JSON.parse(OWN_HOOK)] },
  });
  for (const [name, text] of Object.entries(own)) expect(world.read(name)).toBe(text);
});

test("a moved program updates its table, and keeps what the user put in and after it", () => {
  const made = new Set();
  const server = (command) => ({
    kind: "toml",
    file: "f",
    path: ["mcp_servers", "deskmoot"],
    value: { command },
  });
  const first = edit("a = 1\n", server("old"), { made, removing: false }).text;
  const moved = edit(`${first}enabled = true\n\n# Mine\n[b]\n`, server("new"), {
    made,
    removing: false,
  }).text;

  expect(moved).toContain('command = "new"\nenabled = true\n');
  expect(edit(moved, server("new"), { made, removing: true }).text).toBe("a = 1\n\n# Mine\n[b]\n");
});

test("whatever its layout, JSON gains one key and loses it without a trace", () => {
  const gap = fc.constantFrom("", " ", "\n", "\r\n\t", " // a, }\n", "/* , */");
  const tokens = fc.constantFrom(
    "{ }",
    '{ "a" : 1 }',
    '{ "a" : [ ] , }',
    '{ "m" : { } }',
    '{ "m" : { "a" : 1 , } , "b" : 2 }',
  );
  const addition = { kind: "key", file: "f", path: ["m", "ours"], value: { args: ["x"] } };

  const property = fc.property(tokens, fc.infiniteStream(gap), (spaced, gaps) => {
    const text = spaced.replaceAll(" ", () => gaps.next().value);
    const made = new Set();
    const added = edit(text, addition, { made, removing: false }).text;
    const before = parseJsonSettings(text, "f");

    expect(parseJsonSettings(added, "f")).toEqual({ ...before, m: { ...before.m, ours: addition.value } });
    expect(edit(added, addition, { made, removing: true }).text).toBe(text);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("a hook starts nothing without a seat or in a job, and never fails", async () => {
  const world = scratch();
  const [{ command }] = hookGroup("mail", ["sh", "-c", 'echo "$0"; exit 2', "it's $HOME"], "installed").hooks;
  const run = (env) => world.spawn(["sh", "-c", command], { env }).finished;
  const seat = { ATDD_WORKFLOW_SEAT: CART };

  expect(await run(seat)).toMatchObject({ status: 0, stdout: "it's $HOME\n" });
  for (const env of [{}, { ...seat, DESKMOOT_JOB: "j" }, { ...seat, DESKMOOT_WIRED: "1" }]) {
    expect(await run(env)).toEqual({ status: 0, stdout: "", stderr: "" });
  }
  expect(await world.cli("hook brief", { env: seat })).toMatchObject({ status: 0, stdout: "" });
});

test("under Codex's shared server, only a session in the seat's worktree takes its mail", async () => {
  const { post, put, spawn, bin, home, root, program } = office();
  put("work/shop/seats/driver.cart/seat.yaml", {
    address: CART,
    role: "driver",
    project: "shop",
    worktree: home,
    branch: "cart",
  });
  post({ body: "For the cart." });
  symlinkSync(join(bin, "sh"), join(bin, "codex"));
  const server = ["codex", "-c", 'node "$1" hook mail; exit', "app-server", program()];
  const hookIn = (cwd) => spawn(server, { cwd, env: { ATDD_WORKFLOW_SEAT: CART } }).finished;

  expect(await hookIn(root)).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringContaining("background server"),
  });
  expect((await hookIn(home)).stdout).toContain("For the cart.");
});

test("hooks hand mail over once and in order, and do not loop", async () => {
  const { cli, start, post, store, thread } = office();
  const env = { ATDD_WORKFLOW_SEAT: CART };
  const mail = (event) => cli("hook mail", { env, input: JSON.stringify(event) });
  const wait = () => start(`hook wait --agent-pid ${process.pid}`, { env }).finished;

  const woken = wait();
  for (const letter of "abc") post({ body: letter.repeat(5000) });
  expect(await woken).toMatchObject({ status: 3, stdout: expect.stringContaining("has mail") });

  expect((await mail({ hook_event_name: "PostToolUse", agent_id: "sub" })).stdout).toBe("");
  expect((await mail({ hook_event_name: "Stop", stop_hook_active: true })).stdout).toBe("");
  expect((await mail({ hook_event_name: "Stop" })).json).toEqual({
    decision: "block",
    reason: expect.stringMatching(/a{5000}\n\n2 more are pending/),
  });
  expect((await mail({ hook_event_name: "AfterTool" })).json.hookSpecificOutput.additionalContext).toContain(
    "bbb",
  );
  expect((await cli("hook mail", { env })).stdout).toContain("ccc");

  const request = (await cli(`post ${thread} --to ${LEAD} --body Ship?`, { env })).stdout.trim();
  await cli(`receipt ${thread} ${request} --from ${LEAD}`);
  expect((await mail({ hook_event_name: "Stop" })).stdout).toBe("");
  expect(await Promise.race([wait(), wait()])).toMatchObject({ status: 0, stdout: "" });
  expect(pendingMail(store, CART)).toHaveLength(1);
});
