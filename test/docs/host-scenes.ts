import { recordHandover } from "../../src/desk/seats/handover.ts";
import { handoverTemplate } from "../../src/desk/seats/handover-text.ts";
import { updateSeat } from "../../src/desk/seats/seat.ts";
import { Store } from "../../src/store/store.ts";
import { herdrStandIn } from "../integrations/herdr/stand-in.ts";
import { filledIn } from "../support/handover.ts";
import { privateTmux } from "../support/tmux.ts";
import { filesOf } from "./pages.ts";
import { assigned, commitIn, given, PROJECT_SHOP, SEATS, submitted, task, withClaudeCode } from "./props.ts";

/** The scenes of pages about seats, some of which need tmux or Herdr. */
export const HOST_SCENES = {
  "docs/handover.md": given(SEATS),
  "docs/mail.md": given(`${SEATS}\n${task("cart")}`),
  "docs/tasks.md": given(SEATS),
  async "docs/retiring.md"(you) {
    await you.prepare(`${PROJECT_SHOP}
deskmoot spawn shop coordinator pay
deskmoot spawn shop coordinator checkout
${submitted("cart")}
${submitted("tax")}
deskmoot task done shop tax --by main@shop
deskmoot spawn shop driver refunds
${assigned("refunds").replace("main@shop", "coordinator.checkout@shop")}
deskmoot spawn shop driver fees
${assigned("fees")}`);
  },

  async "docs/review.md"(you) {
    withClaudeCode(you);
    privateTmux(you);
    await you.prepare(PROJECT_SHOP);
    for (const id of ["retry-bug", "cart", "tax"]) await you.prepare(`${submitted(id)}\n${commitIn(id)}`);

    const inPane = "--by main@shop --reviewer claude --application tmux --placement work";
    return { before: { abandon: () => you.prepare(`deskmoot behavioral-review launch shop tax ${inPane}`) } };
  },

  async "docs/live-seats.md"(you) {
    withClaudeCode(you);
    const tmux = privateTmux(you);
    await you.prepare(`${SEATS}\ndeskmoot spawn shop driver tax\n${task("retry-bug")}`);

    const inPane = () => Object.entries(tmux.inside(tmux.pane())).map(([key, value]) => `${key}=${value}`);
    return {
      before: {
        "deskmoot attach": () => you.type(inPane().join("\n")),
        "deskmoot setup": () => you.type("unset ATDD_WORKFLOW_SEAT TMUX TMUX_PANE"),
      },
    };
  },

  async "docs/panes.md"(you) {
    privateTmux(you);
    herdrStandIn(you);
    await you.prepare(SEATS);
  },

  async "docs/pi-in-herdr.md"(you) {
    const herdr = herdrStandIn(you, { sessions: ["forge", "old"] });
    const { text } = filesOf("docs/pi-in-herdr.md").find(({ name }) => name === "models.yaml");
    you.write({ [`${you.desk}/models.yaml`]: text });
    await you.prepare(`${SEATS}\n${assigned("cart")}`);

    const vacant = { agent: undefined, name: undefined, agent_session: undefined, processes: undefined };
    const transcript = (id) => {
      you.write({ [`${id}.jsonl`]: `${JSON.stringify({ type: "session", id })}\n` });
      return `SESSION=${id} JSONL=${you.root}/${id}.jsonl`;
    };
    const cartPane = () => herdr.state().panes.find(({ cwd }) => cwd.endsWith("/cart")).pane_id;

    return {
      before: {
        "pi wake": () => herdr.setPane(cartPane(), vacant),
        "A-cart": () =>
          you.type(`${transcript("cart")} OLD=${herdr.addPane({ session: "old" })} NEW=${cartPane()}`),
        async "A-main"() {
          const pane = herdr.addPane({ cwd: you.repo.path, agent: "pi" });
          const desk = new Store(you.desk);
          const session = { pi_session: "main", pi_session_path: `${you.root}/main.jsonl` };
          const runtime = {
            application: "herdr",
            addresses: { herdr: { session: "forge", pane } },
            ...session,
          };
          const seat = updateSeat(desk, "main@shop", (each) => ({ ...each, runtime }));
          const { handover_id } = recordHandover(desk, "main@shop", filledIn(handoverTemplate(seat)));

          await you.prepare(task("takeover", "--assignee main@shop"));
          await you.type(`${transcript("main")} PANE=${pane} HANDOVER=${handover_id}`);
        },
      },
    };
  },
};
