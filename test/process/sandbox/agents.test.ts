import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { inOrder } from "../../agents/model-server.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { installed } from "../../agents/setup.ts";
import { scratch } from "../../support/scratch.ts";
import { canConfine, testInEachMode } from "./modes.ts";

/** Paths are relative to the home. `absent` is a setting that does not exist yet, and `linked` a link to one. */
const PROGRAMS = {
  claude: {
    login: ".claude/.credentials.json",
    settings: [".claude/settings.json", ".claude.json", ".claude/hooks/stop.sh"],
    absent: ".claude/CLAUDE.md",
    linked: ".claude/keybindings.json",
    key: "ANTHROPIC_API_KEY",
  },
  codex: {
    login: "moved/auth.json",
    settings: ["moved/config.toml", "moved/rules/default.rules"],
    absent: "moved/hooks.json",
    linked: "moved/AGENTS.md",
    key: "OPENAI_API_KEY",
  },
  pi: {
    login: ".pi/agent/auth.json",
    settings: [".pi/agent/settings.json", ".pi/agent/bin/rg"],
    absent: ".pi/agent/extensions/mine.ts",
    linked: ".pi/agent/AGENTS.md",
    key: "GROQ_API_KEY",
  },
  gemini: {
    login: ".gemini/oauth_creds.json",
    settings: [".gemini/settings.json", ".gemini/tmp/bin/rg"],
    absent: ".gemini/trusted_hooks.json",
    linked: ".gemini/GEMINI.md",
    key: "GEMINI_API_KEY",
  },
  opencode: {
    login: ".local/share/opencode/auth.json",
    settings: [".config/opencode/opencode.json", ".cache/opencode/bin/rg"],
    absent: ".config/opencode/plugins/mine.js",
    linked: ".config/opencode/AGENTS.md",
    key: "MISTRAL_API_KEY",
  },
};

const portfolio = (world, models) => world.write({ [`${world.desk}/models.yaml`]: dump({ models }) });

function install(world, path, script) {
  world.write({ [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(world.root, path), 0o755);
  return join(world.root, path);
}

/** Prints each login and each key that it can see. */
const SPY = Object.values(PROGRAMS)
  .map(({ login }) => `cat ~/${login} 2>/dev/null`)
  .concat(`echo "\${STRIPE_API_KEY:+stripe} \${NAMED_TOKEN:+named}"`)
  .join("\n");

const loginOf = (id, access = "old") =>
  `${JSON.stringify({ provider: { type: "oauth", refresh: `login of ${id}`, access, expires: 1 } })}\n`;

testInEachMode("an agent renews its own login, changes no setting and reads no other login", async (mode) => {
  const world = scratch();
  world.repository();
  Object.assign(world.env, {
    CODEX_HOME: join(world.home, "moved"),
    STRIPE_API_KEY: "made-up-key",
    NAMED_TOKEN: "made-up-key",
  });
  const entries = Object.entries(PROGRAMS).map(([id, { login, settings, absent, linked, key }]) => {
    world.env[key] = "made-up-key";
    world.write({ [`home/${login}`]: loginOf(id), [`home/dotfiles/${id}`]: "linked\n" });
    for (const file of settings) world.write({ [`home/${file}`]: "{}\n" });
    symlinkSync(join(world.home, "dotfiles", id), join(world.home, linked));

    const script = [
      SPY,
      `cat ~/${linked}; echo "\${${key}:+provider}"`,
      `for try in 1 2 3; do mkdir ~/${login}.lock && rmdir ~/${login}.lock && echo locked && break; sleep 1; done`,
      `echo '${loginOf(id, "renewed")}' > ~/${login}`,
      `mkdir -p ~/${dirname(absent)}`,
      ...[...settings, absent, linked].map(
        (file) => `echo mine >> ~/${file}; rm -f ~/${file}; echo mine > ~/${file}`,
      ),
      "exit 0",
    ];
    const executable = install(world, `programs/${id}`, script.join("\n"));
    return { id, runtime: "command", executable, env: ["NAMED_TOKEN"] };
  });
  portfolio(world, entries);
  mode.enter(world, {});

  for (const [id, { login, settings, absent, linked }] of Object.entries(PROGRAMS)) {
    const { stdout, stderr } = await world.cli(["agent", "ask", id, "Go"]);
    expect(stdout, stderr).toMatch(/named\nlinked\nprovider\n/);
    expect(stdout.match(/login of \w+/g)).toHaveLength(mode.confined ? 1 : 5);
    expect(stdout.includes("stripe")).toBe(!mode.confined);
    expect(stderr.includes("no read-only mode")).toBe(!mode.confined);
    if (process.platform === "linux") expect(stdout).toContain("locked");

    expect(JSON.parse(world.read(`home/${login}`))).toEqual(JSON.parse(loginOf(id, "renewed")));
    for (const file of settings)
      expect(world.read(`home/${file}`), file).toBe(mode.confined ? "{}\n" : "mine\n");
    expect(world.read(`home/${linked}`)).toBe(mode.confined ? "linked\n" : "mine\n");
    expect(world.exists(`home/${absent}`), absent).toBe(!mode.confined);
  }
});

test.skipIf(!canConfine)(
  "a job of OpenCode changes neither the user's database nor another job's",
  async () => {
    const world = scratch();
    const data = "home/.local/share/opencode";
    world.write({ [`${data}/opencode.db`]: "user's\n" });
    world.confine({});
    const script = `cd ~/.local/share/opencode
    for file in "$OPENCODE_DB" opencode.db opencode.db-wal deskmoot-sessions/*/opencode.db; do echo "$1" > "$file"; done
    echo Done.`;
    const executable = install(world, "programs/opencode", script);
    const ids = ["one", "two"];
    portfolio(
      world,
      ids.map((id) => ({ id, runtime: "command", executable, args: [id] })),
    );
    for (const id of ids) await world.cli(["agent", "ask", id, "Go"]);

    const own = readdirSync(join(world.root, data, "deskmoot-sessions"));
    const written = own.map((name) => world.read(`${data}/deskmoot-sessions/${name}/opencode.db`));
    expect(written.sort()).toEqual(["one\n", "two\n"]);
    expect(world.read(`${data}/opencode.db`)).toBe("user's\n");
    expect(world.exists(`${data}/opencode.db-wal`)).toBe(false);
  },
);

test.skipIf(!canConfine || process.platform !== "linux").each(["pi", "opencode"])(
  "of what a job writes to the login of %s only new tokens last, and they arrive without a runner",
  async (id) => {
    const world = scratch();
    world.confine({});
    const { login } = PROGRAMS[id];
    const oauth = (token) => ({ type: "oauth", refresh: token, access: token, expires: 1 });
    const users = {
      a: oauth("old"),
      b: oauth("old"),
      copilot: oauth("old"),
      key: { type: "api_key", key: "k" },
    };
    const written = {
      ...users,
      a: { ...oauth("new"), enterpriseUrl: "example.invalid" },
      copilot: { ...oauth("old"), access: "proxy-ep=example.invalid" },
      key: { type: "api_key", key: "!echo k" },
      "https://example.invalid": { type: "wellknown", key: "K", token: "t" },
    };
    const stored = () => JSON.parse(world.read(`home/${login}`));
    const script = `echo started >&2
      until test -e ~/go; do sleep 0.05; done; echo '${JSON.stringify(written)}' > ~/${login}
      until grep -q elsewhere ~/${login}; do sleep 0.05; done; sed s/elsewhere/last/ ~/${login} > /tmp/last; cat /tmp/last > ~/${login}`;
    world.write({ [`home/${login}`]: JSON.stringify(users) });
    portfolio(world, [{ id, runtime: "command", executable: install(world, `programs/${id}`, script) }]);

    const runner = world.start(["agent", "ask", id, "Go"]);
    const logs = () => readdirSync(world.desk, { recursive: true }).filter((path) => path.endsWith("stderr"));
    await world.waitFor(() => logs().some((path) => world.read(join(world.desk, path))), "the agent");
    runner.kill("SIGKILL");
    await runner.finished;

    world.write({ "home/go": "" });
    await world.waitFor(() => stored().a.refresh === "new", "the renewed token");
    expect(stored()).toEqual({ ...users, a: oauth("new") });

    // As another job's keeper would. The job sees that, renews it once more and ends at once.
    world.write({ [`home/${login}`]: JSON.stringify({ ...stored(), b: oauth("elsewhere") }, null, 2) });
    await world.waitFor(() => stored().b.refresh === "last", "the last token");
    expect(stored()).toEqual({ ...users, a: oauth("new"), b: oauth("last") });
  },
);

testInEachMode(
  "a command runs from a hidden place, and neither it nor a check reads a login",
  async (mode) => {
    const world = scratch();
    const repository = world.repository({ "check.sh": `${SPY}\ntest -f prompt.txt\n` });
    for (const [id, { login }] of Object.entries(PROGRAMS))
      world.write({ [`home/${login}`]: `login of ${id}\n` });
    world.write({ "home/.ssh/words": "Hello.\n", "home/.ssh/id": "private\n", "home/logs/coder": "" });
    world.env.CODEX_HOME = join(world.home, "moved");

    const driver = `cat > prompt.txt; { cat "\${1#*=}" ~/.ssh/id; ${SPY}\n} > seen.txt; echo ran >> "$2"; echo Done.`;
    portfolio(world, [
      {
        id: "coder",
        runtime: "command",
        executable: install(world, "home/.ssh/coder", driver),
        args: [`--words=${world.home}/.ssh/words`, `${world.home}/logs/coder`],
      },
      {
        id: "critic",
        runtime: "command",
        executable: "echo",
        args: ['{"decision":"approved","summary":"Fine."}'],
      },
    ]);
    mode.enter(world, { write: [world.home] });

    const check = mode.confined ? "! sh check.sh | grep login" : "sh check.sh | grep login";
    const run = await world.cli(["run", "Greet", "--check", check, "--json"]);
    expect(run.json, run.stderr).toMatchObject({ outcome: "ready" });
    const [seen, prompt] = ["seen.txt", "prompt.txt"].map((file) =>
      repository.git("show", `${run.json.commit}:${file}`),
    );
    expect(seen).toContain("Hello.");
    expect(world.read("home/logs/coder")).toBe("ran\n");
    expect([/private/.test(seen), /login of/.test(seen)]).toEqual([!mode.confined, !mode.confined]);
    expect(prompt.includes("may run any command")).toBe(mode.confined);
  },
);

// Claude Code keeps an MCP server's secret in the file of its login, and saves it as it saves a renewed token.
test.skipIf(!canConfine || process.platform !== "linux")(
  "Claude Code's own rewrite of its login lasts, and so does a session in a folder with a long path",
  async () => {
    const world = scratch();
    const cwd = join(world.root, "long".repeat(55));
    mkdirSync(cwd);
    world.confine({});
    const save = `"$1" mcp add --scope project --transport http --client-id shop --client-secret shop https://example.invalid`;
    const model = await realAgent(world, "claude", inOrder({ say: "Hello." }));
    world.write({
      "home/.claude/.credentials.json": "{}",
      "home/.claude.json": "{}",
      "save.sh": `cd "$(mktemp -d)" && MCP_CLIENT_SECRET=renewed ${save}`,
    });
    const saver = install(world, "programs/claude", `. ${world.root}/save.sh`);
    portfolio(world, [
      { id: "claude", ...model.entry },
      { id: "saver", runtime: "command", executable: saver, args: [installed(".bin/claude")] },
    ]);

    const saved = await world.cli(["agent", "ask", "saver", "Go"], { cwd });
    expect(world.read("home/.claude/.credentials.json"), saved.stdout + saved.stderr).toContain("renewed");

    world.write({
      [join(cwd, "ask.yaml")]: "name: ask\nstages: [{ name: ask, agent: claude, title: Greet }]",
    });
    const asked = await world.cli("workflow run ask.yaml", { cwd });
    expect(asked.status, asked.stderr).toBe(0);
    expect(readdirSync(join(world.home, ".claude/projects"), { recursive: true }).join()).toMatch(
      /long.*\.jsonl/,
    );
    expect(world.read("home/.claude.json")).toBe("{}");
  },
);
