import { join } from "node:path";
import { expect, test } from "vitest";
import { findWait } from "../../src/hosts/notify/waits.ts";
import { inOrder } from "../agents/model-server.ts";
import { realAgent } from "../agents/real-agent.ts";
import { CART, LEAD, office } from "../mail/office.ts";
import { privateTmux } from "../support/tmux.ts";

const FIRST_DIALOGS = {
  claude: [{ shows: /No, exit/, keys: ["Down"], chosen: /❯.Yes/ }],
  codex: [{ shows: /Trust and continue/ }, { shows: /Use existing model/, keys: ["Down"], chosen: /› 2/ }],
};

test.each(["claude", "codex"])(
  "real %s gets its notice only after its dialogs are answered",
  async (runtime) => {
    const world = office();
    const { entry, exchanges } = await realAgent(world, runtime, inOrder({ say: "Seen." }));
    const known = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: ["made-up-key"] } };
    world.write({ [join(world.home, ".claude.json")]: JSON.stringify(known) });

    const tmux = privateTmux(world);
    const pane = tmux.pane([], { cwd: world.repository().path });
    await world.cli(`attach ${CART}`, { env: tmux.inside(pane) });
    const id = (
      await world.cli(`post ${world.thread} --from ${LEAD} --to ${CART} --body Tangerine`)
    ).stdout.trim();
    await tmux.enter(pane, [entry.executable, ...entry.args].join(" "));

    const visible = () => tmux.run("capture-pane", "-p", "-t", pane);
    for (const { shows, keys = [], chosen = shows } of FIRST_DIALOGS[runtime]) {
      await tmux.shows(pane, shows);
      await world.waitFor(() => findWait(world.store, CART).reason.includes("asking a person"));
      expect(tmux.screen(pane)).not.toContain("Deskmoot");

      // Claude Code takes an Enter that comes very early for an accident, and shows the dialog afresh.
      do {
        for (const key of keys) tmux.run("send-keys", "-t", pane, key);
        await tmux.shows(pane, chosen);
        tmux.run("send-keys", "-t", pane, "Enter");
        await world.waitFor(() => !chosen.test(visible()));
      } while (shows.test(visible()));
    }

    const isNotice = (prompt) => prompt.includes(`subject: Totals.`) && prompt.includes(`message read ${id}`);
    await world.waitFor(() => exchanges.some(({ conversation }) => conversation.prompts.some(isNotice)));
    expect(JSON.stringify(exchanges)).not.toContain("Tangerine");
  },
);
