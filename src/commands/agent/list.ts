import { Refusal } from "../../base/refusal.ts";
import { agentNames } from "../../engine/agent-jobs/agents.ts";
import { profileOf } from "../../features/agents/registration.ts";
import { defineCommand } from "../call/command.ts";

export default defineCommand({
  input: {},
  details:
    "It lists the agents that `agent start` registered, and then the portfolio: the agents in the " +
    "Desk's models.yaml, which you can name without registering them.",
  examples: ["deskmoot agent list"],

  async run(_input, { desk: openDesk, env, warn }) {
    const desk = await openDesk({ orEmpty: true });
    return agentNames(desk, env).flatMap((name) => {
      try {
        return profileOf(desk, name, env);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        warn(`${name} is left out. ${error.message}`);
        return [];
      }
    });
  },

  text(agents, view) {
    const rows = agents.map((agent) => [
      view.bold(view.oneLine(agent.name)),
      ...[
        agent.registered ? `on ${agent.portfolio}` : "portfolio",
        [agent.runtime, agent.model].filter(Boolean).join(" "),
        agent.capabilities.join(", "),
        agent.repositories?.join(", ") ?? "any repository",
        agent.available ? "" : "not available",
      ].map((cell) => view.oneLine(cell)),
    ]);
    return view.columns(rows) || "No agents.";
  },
});
