import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { findWait } from "../../../src/features/live-seats/notices.ts";
import { inOrder } from "../../agents/model-server.ts";
import { realAgent } from "../../agents/real-agent.ts";
import { CART, LEAD, office } from "../../desk/mail/office.ts";
import { slowTest } from "../../support/size.ts";
import { privateTmux } from "../../support/tmux.ts";

/** About 150 ms after Claude Code opens a dialog, it goes back to the default choice. Nothing shows when. */
const SETTLING_MS = 600;

const FIRST_DIALOGS = {
  claude: [{ shows: /No, exit/, chosen: /❯.Yes/ }],
  codex: [{ shows: /Trust and continue/ }, { shows: /Use existing model/, chosen: /› 2/ }],
};

slowTest.each(["claude", "codex"])(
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
    for (const { shows, chosen = shows } of FIRST_DIALOGS[runtime]) {
      await tmux.shows(pane, shows);
      await world.waitFor(() => findWait(world.store, CART).reason.includes("asking a person"));

      // Enter follows only a choice that has been seen to hold, since on the default it would end the agent.
      for (await sleep(SETTLING_MS); !chosen.test(visible()); await sleep(SETTLING_MS)) {
        tmux.run("send-keys", "-t", pane, "Down");
        await world.waitFor(() => chosen.test(visible()));
      }
      expect(tmux.screen(pane)).not.toContain("Deskmoot");
      tmux.run("send-keys", "-t", pane, "Enter");
    }

    const isNotice = (prompt) => prompt.includes(`subject: Totals.`) && prompt.includes(`message read ${id}`);
    await world.waitFor(() => exchanges.some(({ conversation }) => conversation.prompts.some(isNotice)));
    expect(JSON.stringify(exchanges)).not.toContain("Tangerine");
  },
);
