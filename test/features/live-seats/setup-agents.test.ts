import { dirname } from "node:path";
import { expect, test } from "vitest";
import { pendingMail } from "../../../src/desk/mail/queue.ts";
import { extensionPath, wiringFor } from "../../../src/features/live-seats/wiring/agents.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { CART, office } from "../../desk/mail/office.ts";
import { isLeftToFull } from "../../support/size.ts";
import { privateTmux } from "../../support/tmux.ts";

const BRIEFING = `You sit in the Deskmoot seat ${CART}`;
const SKILL = /Work from a Deskmoot seat|deskmoot\/SKILL\.md/;
// A server without the seat would offer only tools that read. Codex defers them, and shows the instructions.
const SEATED_TOOLS = /deskmoot_+task_start|mcp__deskmoot: You are the seat/;
const ONE_TURN = {
  claude: ["--print", "Begin."],
  // A person would trust the hooks once, with /hooks, and type only after the server has started.
  codex: ["-c", "mcp_servers.deskmoot.required=true", "exec", "--dangerously-bypass-hook-trust", "Begin."],
  // Headless, it offers no tool that it would have to ask about.
  gemini: ["--allowed-mcp-server-names", "deskmoot", "--prompt", "Begin."],
  opencode: ["run", "--title", "Trial", "Begin."],
  pi: ["--print", "Begin."],
};

const count = (text, part) => text.split(part).length - 1;

async function seated(runtime, script = () => ({ say: "Done." })) {
  const world = office();
  const repository = world.repository();
  const { entry, exchanges } = await realAgent(world, runtime, script);
  world.env.GEMINI_CLI_TRUST_WORKSPACE = "true";

  const session = { root: world.desk, seat: CART, scratch: `${world.root}/session`, env: world.env };
  const wire = () => wiringFor(runtime, { ...session, selfCommand: [process.execPath, world.program()] });
  const argv = [entry.executable, ...entry.args];
  const heard = (text) =>
    exchanges.findLast(({ conversation }) => conversation.raw.includes(text))?.conversation;
  return { world, repository, argv, wire, heard, exchanges };
}

test.for(Object.keys(ONE_TURN).filter((runtime) => !isLeftToFull(runtime)))(
  "the real %s takes up what setup installs",
  async (runtime) => {
    const { world, argv, heard } = await seated(runtime);
    world.post({ body: "Round to cents." });
    expect(await world.cli(`setup ${runtime}`)).toMatchObject({ status: 0 });

    const turn = await world.spawn([...argv, ...ONE_TURN[runtime]], { env: { ATDD_WORKFLOW_SEAT: CART } })
      .finished;
    expect(turn).toMatchObject({ status: 0 });

    const { raw } = heard("Begin.");
    expect(raw).toMatch(SKILL);
    expect(raw).toMatch(SEATED_TOOLS);
    // Pi's extension leaves the seat alone under --print.
    if (runtime === "pi") return;
    expect(count(raw, BRIEFING)).toBe(1);
    expect(raw).toContain(`Deskmoot mail for ${CART}`);
    expect(pendingMail(world.store, CART)).toEqual([]);
  },
);

test.for(["opencode", "codex", "pi"].filter((runtime) => !isLeftToFull(runtime)))(
  "one session of the real %s is wired without setup",
  async (runtime) => {
    const { world, argv, wire, heard } = await seated(runtime);
    const { args, env } = wire();
    // From source, the path of Pi's extension is not the built one.
    const built = args.map((word) => word.replace(dirname(extensionPath()), dirname(world.program())));
    const turn = await world.spawn([...argv, ...built, ...ONE_TURN[runtime]], { env }).finished;
    expect(turn).toMatchObject({ status: 0 });

    const { raw } = heard("Begin.");
    expect(raw).toMatch(SEATED_TOOLS);
    expect(count(raw, BRIEFING)).toBe(runtime === "opencode" ? 1 : 0);
  },
);

test.for(
  [
    ["claude", "--"],
    ["opencode", "--prompt"],
  ].filter(([runtime]) => !isLeftToFull(runtime)),
)("mail wakes the real %s when idle, and nothing comes twice", async ([runtime, promptFlag]) => {
  const { world, repository, argv, wire, heard } = await seated(runtime);
  const accepted = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["made-up-key"] },
    projects: { [repository.path]: { hasTrustDialogAccepted: true } },
  };
  world.write({ "home/.claude.json": JSON.stringify(accepted) });
  await world.cli(`setup ${runtime}`);

  const { args, env } = wire();
  const tmux = privateTmux(world);
  const pane = tmux.pane([...argv, ...args, promptFlag, "Begin."], { cwd: repository.path, env });
  await tmux.shows(pane, "Done.");

  const waiterFile = world.store.local("hooks", encodeURIComponent(CART), "waiter");
  const waiter = () => (world.exists(waiterFile) ? world.read(waiterFile) : "");
  let lastWaiter = "";
  const ROUNDS = 2;
  for (let round = 1; round <= ROUNDS; round++) {
    await world.waitFor(() => waiter() !== lastWaiter, "the agent to fall idle");
    lastWaiter = waiter();
    world.post({ body: `Letter ${round}.` });
    await world.waitFor(() => heard(`Letter ${round}.`), `letter ${round} to reach the model`);
  }
  // A letter that comes just as a turn ends goes through the Stop hook, whose words Claude Code sends twice.
  const raw = heard(`Letter ${ROUNDS}.`).raw.replace(/"Stop hook blocking error(\\.|[^"\\])*"/g, '""');
  expect([BRIEFING, "Letter 1."].map((text) => count(raw, text))).toEqual([1, 1]);
});
