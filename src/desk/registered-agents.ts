import { rmSync } from "node:fs";
import { basename } from "node:path";
import * as v from "valibot";
import { requireName } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import { oneOf } from "../base/schema.ts";
import type { Listing } from "../store/listing.ts";
import type { RecordKind, Store } from "../store/store.ts";
import { explainingWriteErrors } from "../store/write.ts";
import { noSuch } from "./missing.ts";

const FOLDER = "agents";

export const CAPABILITIES = ["ask", "review", "implement"] as const;
/** Weakest first. */
export const AUTONOMIES = ["read", "edit", "full"] as const;

export type Capability = (typeof CAPABILITIES)[number];
export type Autonomy = (typeof AUTONOMIES)[number];

const text = v.optional(v.string());

const RegistrationSchema = v.looseObject({
  schema: v.literal("deskmoot/agent/v1"),
  /** The id of the portfolio entry that does its work. */
  portfolio: v.string(),
  role: text,
  template: text,
  model: text,
  effort: text,
  capabilities: v.array(oneOf(CAPABILITIES)),
  autonomy: oneOf(AUTONOMIES),
  /** Project names. Without the field it may work anywhere. */
  repositories: v.optional(v.array(v.string())),
  created_at: text,
});

type Stored = v.InferOutput<typeof RegistrationSchema>;

/** An agent that has a name of its own, which is that of its file. */
export type Registration = Stored & { name: string };

const REGISTRATION: RecordKind<Stored> = { noun: "agent", schema: RegistrationSchema };

export function registrationFile(name: string): string {
  return `${FOLDER}/${requireName("agent", name)}.yaml`;
}

export function registeredNames(desk: Store): string[] {
  return desk.ids(FOLDER);
}

/** Takes any text for a name, since a portfolio id need not be fit for a file's. */
export function findRegistration(desk: Store, name: string): Registration | undefined {
  const stored = registeredNames(desk).includes(name) && desk.find(REGISTRATION, registrationFile(name));
  return stored ? { ...stored, name } : undefined;
}

export function listRegisteredAgents(desk: Store): Listing<Registration> {
  const files = registeredNames(desk).map((name) => `${FOLDER}/${name}.yaml`);
  return desk.list(REGISTRATION, "agents", files, (stored, file) => ({
    ...stored,
    name: basename(file, ".yaml"),
  }));
}

export function registerAgent(desk: Store, name: string, stored: Stored): Registration {
  if (desk.create(REGISTRATION, registrationFile(name), stored)) return { ...stored, name };
  throw new Refusal("exists", `An agent named ${name} is registered already.`, {
    hint: `Edit ${desk.path(registrationFile(name))}, or run \`deskmoot agent remove ${name}\` first.`,
  });
}

/** It does not read the record, so a damaged one can be removed too. */
export function unregisterAgent(desk: Store, name: string): void {
  const file = registrationFile(name);
  desk.locked(file, () => {
    const known = registeredNames(desk);
    if (!known.includes(name)) throw noSuch("registered agent", name, known, "deskmoot agent list");
    explainingWriteErrors(desk.path(file), () => rmSync(desk.path(file)));
  });
}

/** Refuses work that the registration does not allow. What `use` leaves out is not judged. */
export function requireFitFor(registration: Registration, use: AgentUse): void {
  const objection = objectionTo(registration, use);
  if (!objection) return;

  const { code, message, field } = objection;
  throw new Refusal(code, message, {
    hint: `Name another agent, or change \`${field}\` in the Desk's ${registrationFile(registration.name)}.`,
  });
}

export interface AgentUse {
  action?: string;
  /** A project's name, or null for a repository that is no project. */
  project?: string | null;
}

export function objectionTo(
  { name, capabilities, autonomy, repositories }: Registration,
  { action, project }: AgentUse,
): { code: string; message: string; field: string } | undefined {
  if (action !== undefined && !capabilities.some((capability) => capability === action)) {
    const message = `Agent ${name} lacks the capability ${action}. It has: ${capabilities.join(", ") || "none"}.`;
    return { code: "missing-capability", message, field: "capabilities" };
  }
  if (action === "implement" && autonomy === "read") {
    const message = `Agent ${name} may only read, so it cannot implement.`;
    return { code: "read-only-agent", message, field: "autonomy" };
  }
  if (project !== undefined && repositories && !repositories.some((allowed) => allowed === project)) {
    const message = `Agent ${name} may not work in ${project ?? "this repository"}. Its repositories: ${repositories.join(", ") || "none"}.`;
    return { code: "barred-repository", message, field: "repositories" };
  }
  return undefined;
}

export function weakerOf(one: Autonomy, other: Autonomy): Autonomy {
  return AUTONOMIES.indexOf(one) <= AUTONOMIES.indexOf(other) ? one : other;
}
