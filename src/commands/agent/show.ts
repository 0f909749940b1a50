import { facts } from "../../base/view.ts";
import { profileOf } from "../../features/agents/registration.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { name: field.positional("A registered agent, or a portfolio id") },
  examples: ["deskmoot agent show lead"],

  async run({ name }, context) {
    return profileOf(await context.desk({ orEmpty: true }), name, context.env);
  },

  text(agent, view) {
    const values = {
      agent: agent.registered ? agent.name : `${agent.name} (not registered)`,
      portfolio: agent.available ? agent.portfolio : `${agent.portfolio} (not available)`,
      runtime: agent.runtime,
      model: agent.model,
      effort: agent.effort,
      role: agent.role,
      template: agent.template,
      capabilities: agent.capabilities.join(", "),
      autonomy: agent.registered ? agent.autonomy : "as each run gives",
      repositories: agent.repositories?.join(", ") ?? "any",
    };
    return facts(values, view);
  },
});
