import { requirePlainChoice } from "../../agents/arguments.ts";
import { now, requireName } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { type Autonomy, CAPABILITIES, type Capability, registerAgent } from "../../desk/registered-agents.ts";
import { readTemplate } from "../../desk/templates/templates.ts";
import { type Agent, availableAgents, requireAgent } from "../../engine/agent-jobs/agents.ts";
import { listEntries } from "../../engine/agent-jobs/entries.ts";
import type { Context } from "../../engine/context.ts";
import { openProject } from "../../engine/projects/projects.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { requireFilled } from "../call/filled.ts";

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
    runtime: field.text("A portfolio id, or a runtime that the portfolio has", {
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
  details: "Starts no process. The name then works wherever an agent is named.",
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

    const desk = await context.desk({ create: true });
    const { portfolio, adapter } = entryFor(desk, runtime, context.env);
    requireUnambiguous(desk, name, portfolio, context.env);
    if (template !== undefined) readTemplate(desk, template);
    if (effort !== undefined && adapter.ignoresEffort) {
      throw new UsageError(`${adapter.title} takes no effort for one run.`, { hint: "Leave out --effort." });
    }

    const registration = registerAgent(desk, name, {
      schema: "deskmoot/agent/v1",
      ...{ portfolio, role, template, model, effort, capabilities, autonomy },
      repositories: anywhere ? undefined : await projectsOf(desk, repo, context),
      created_at: now(),
    });
    return { ...registration, id: name, runtime: adapter.runtime };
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

/** The entry with that id, else the strongest of that runtime. */
function entryFor(desk: Store, wanted: string, env: NodeJS.ProcessEnv): Agent {
  const isId = listEntries(desk, env).some(({ id }) => id === wanted);
  if (isId) return requireAgent(desk, wanted, env, { ephemeral: true });

  const available = availableAgents(desk, env);
  const agent = available.find(({ adapter }) => adapter.runtime === wanted.toLowerCase());
  if (agent) return agent;
  throw new Refusal("unknown-runtime", `No portfolio entry that can work has the id or runtime ${wanted}.`, {
    hint: `Name one of ${available.map(({ name }) => name).join(", ")}, or add it to ${desk.path("models.yaml")}.`,
  });
}

function requireUnambiguous(desk: Store, name: string, portfolio: string, env: NodeJS.ProcessEnv): void {
  if (name === portfolio || !listEntries(desk, env).some(({ id }) => id === name)) return;
  throw new Refusal("exists", `${name} is the id of another portfolio entry than ${portfolio}.`, {
    hint: "Choose another name.",
  });
}

async function projectsOf(desk: Store, repos: string[], context: Context): Promise<string[] | undefined> {
  if (repos.length === 0 && !(await findRepository(context.cwd))) return undefined;

  const names = new Set<string>();
  for (const repo of repos.length > 0 ? repos : [undefined]) {
    names.add((await openProject(desk, repo, context)).project.project);
  }
  return [...names];
}
