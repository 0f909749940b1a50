import { readFileSync } from "node:fs";
import { herdrStandIn } from "../integrations/herdr/stand-in.ts";
import { filledIn } from "../support/handover.ts";
import { privateTmux } from "../support/tmux.ts";
import { filesOf } from "./pages.ts";
import { assigned, commitIn, PROJECT_SHOP, SEATS, submitted, withClaudeCode } from "./props.ts";

/** The scenes of pages about seats, which need tmux or Herdr. */
export const HOST_SCENES = {
  "docs/guides/lead-a-live-team.md"(you) {
    withClaudeCode(you);
    privateTmux(you);

    const form = `${you.home}/cart.txt`;
    const answer = `request=$(basename ~/desk/threads/$T/M-*.yaml .yaml)
deskmoot result "$T" "$request" --from driver.cart@shop --body Rounded.`;
    return {
      before: {
        "project init": () => you.prepare(`cp ${you.desk}/models.yaml ~/desk`),
        "deskmoot inbox": () => you.prepare(answer),
        "--file": () => you.write({ [form]: filledIn(readFileSync(form, "utf8")) }),
        "task prove": () => you.prepare(commitIn("cart")),
        "task land": () => you.prepare("tmux new-window -d -t work: && tmux kill-window -t work:^"),
      },
    };
  },

  async "docs/reference/seats-and-tasks.md"(you) {
    withClaudeCode(you);
    privateTmux(you);
    await you.prepare(`${PROJECT_SHOP}
${submitted("cart")}
${commitIn("cart")}
deskmoot behavioral-review launch shop/cart --by main@shop --reviewer claude --application tmux --placement work`);
  },

  async "docs/reference/live-seats.md"(you) {
    const herdr = herdrStandIn(you);
    const { text } = filesOf("docs/reference/live-seats.md").find(({ name }) => name === "models.yaml");
    you.write({ [`${you.desk}/models.yaml`]: text });
    await you.prepare(`${SEATS}\n${assigned("cart")}`);

    const vacant = { agent: undefined, name: undefined, agent_session: undefined, processes: undefined };
    const cartPane = () => herdr.state().panes.find(({ cwd }) => cwd.endsWith("/cart")).pane_id;
    return { before: { "pi wake": () => herdr.setPane(cartPane(), vacant) } };
  },
};
