import { Refusal } from "../../base/refusal.ts";
import { findRegistration } from "../../desk/registered-agents.ts";
import { agentsAtLimit, forgetUsageLimit } from "../../engine/agent-jobs/usage-limits.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";

export default defineCommand({
  input: { agent: field.optionalPositional("The agent; by default all that are at a usage limit") },
  details:
    "Forgets the usage limits that this machine knows of, so that the jobs which wait for a reset try now.",
  examples: ["deskmoot agent wake", "deskmoot agent wake codex"],

  async run({ agent }, context): Promise<{ woken: string[] }> {
    const limited = agentsAtLimit(context.env);
    const entry =
      agent && (findRegistration(await context.desk({ orEmpty: true }), agent)?.portfolio ?? agent);
    if (entry && !limited.includes(entry)) {
      throw new Refusal("not-limited", `${agent} is not known to be at a usage limit.`, {
        hint: limited.length > 0 ? `These are: ${limited.join(", ")}.` : "deskmoot status",
      });
    }

    const woken = entry ? [entry] : limited;
    for (const id of woken) forgetUsageLimit(context.env, id);
    return { woken };
  },

  text: ({ woken }) =>
    woken.length > 0 ? `Jobs try ${woken.join(", ")} again now.` : "No agent is at a usage limit.",
});
