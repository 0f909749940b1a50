import { requirePlainChoice } from "../../agents/arguments.ts";
import { requireName } from "../../base/names.ts";
import { UsageError } from "../../base/refusal.ts";
import { type Autonomy, CAPABILITIES, type Capability } from "../../desk/registered-agents.ts";
import { addAgent } from "../../features/agents/registration.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/input.ts";

const POLICIES = ["auto", "read-only", "workspace-write", "danger-full-access"] as const;

const AUTONOMY: Record<(typeof POLICIES)[number], Autonomy> = {
  auto: "read",
  "read-only": "read",
  "workspace-write": "edit",
  "danger-full-access": "full",
};

export default defineCommand({
  input: {
    name: field.positional("The name to call it by"),
    runtime: field.text("The id of an agent in models.yaml, or the runtime of one, such as claude", {
      placeholder: "R",
      required: true,
    }),
    repo: field.list("A repository that it may work in; by default the current one", { placeholder: "R" }),
    anywhere: field.flag("Let it work in every repository"),
    role: field.text("What it is, in a few words that its prompts get", { placeholder: "ROLE" }),
    template: field.text("Standing instructions for each of its jobs", { placeholder: "T" }),
    capability: field.list("ask, review or implement; by default all that the policy allows", {
      placeholder: "C",
      commas: true,
    }),
    model: field.text("Replaces the model of the portfolio entry", { placeholder: "M" }),
    effort: field.text("How hard it reasons, in the runtime's own word", { placeholder: "E" }),
    policy: field.choice("The most that it may do; auto only reads", POLICIES, { default: "auto" }),
  },
  details:
    "This gives an agent of the portfolio, which is the list in the Desk's models.yaml, a further name " +
    "with its own model, instructions and limits. You can then use that name wherever an agent is " +
    "named. It starts no process. To add a new program as an agent, list it in models.yaml instead.",
  examples: [
    "deskmoot agent start lead --runtime claude --model opus --effort high --policy workspace-write",
    "deskmoot agent start critic --runtime codex --capability review --repo shop",
  ],

  async run({ name, runtime, repo, anywhere, role, template, capability, model, effort, policy }, context) {
    requireName("agent", name);
    requireFilled({ runtime, role, template });
    for (const each of repo) requireFilled({ repo: each });
    requirePlainChoice({ model, effort });
    if (anywhere && repo.length > 0) throw new UsageError("Give --repo or --anywhere, not both.");

    const autonomy = AUTONOMY[policy];
    const capabilities = capabilitiesOf(capability, autonomy);

    const repos = anywhere ? undefined : repo;
    return addAgent(context, name, { runtime, repos, role, template, model, effort, capabilities, autonomy });
  },

  text({ name, portfolio, capabilities, repositories }, view) {
    const where = repositories?.join(", ") ?? "any repository";
    return view.oneLine(`Registered ${name} on ${portfolio}. It may ${capabilities.join(", ")} in ${where}.`);
  },
});

function capabilitiesOf(given: string[], autonomy: Autonomy): Capability[] {
  const wanted = given.map((word) => word.toLowerCase());
  const unknown = wanted.find((word) => !CAPABILITIES.some((capability) => capability === word));
  if (unknown !== undefined) {
    throw new UsageError(`--capability must be one of ${CAPABILITIES.join(", ")}, not "${unknown}".`);
  }
  if (autonomy === "read" && wanted.includes("implement")) {
    throw new UsageError("An agent that implements needs a policy that lets it write.", {
      hint: "Add --policy workspace-write.",
    });
  }

  const allowed = CAPABILITIES.filter((capability) => capability !== "implement" || autonomy !== "read");
  return wanted.length === 0 ? allowed : allowed.filter((capability) => wanted.includes(capability));
}
