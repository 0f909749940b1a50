import * as v from "valibot";
import { type Fields, groupBy, isMapping } from "../base/collections.ts";
import { DurationSchema } from "../base/time.ts";

const ACTIONS = ["ask", "review", "implement"] as const;
const FAILURE_POLICIES = ["block_parent", "continue", "escalate", "escalate_human"] as const;
const SYNTHESIS_RULES = ["summary", "vote", "quorum", "verify"] as const;
const AUTONOMY_POLICIES = ["auto", "read-only", "workspace-write", "danger-full-access"] as const;

const LONGEST_PROMPT = 100_000;
const LONGEST_LABEL = 200;
const MOST_RETRIES = 5;

const oneOf = <const Names extends readonly string[]>(names: Names) =>
  v.picklist(names, `must be one of ${names.join(", ")}`);

const Text = v.string("must be a string");
const Label = v.pipe(Text, v.maxLength(LONGEST_LABEL, `must have at most ${LONGEST_LABEL} characters`));
const Labels = v.array(Label, "must be a list of strings");

const Id = v.pipe(
  Text,
  v.regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits, dots, hyphens or underscores"),
);

/** It may become an argument of an agent's program, so it cannot pass for a flag. */
const Name = v.pipe(
  Label,
  v.regex(/^\w[\w.:/@[\]+-]*$/, "must be a name, without spaces or a leading hyphen"),
);

const wholeNumber = (least: number, most: number, message: string) =>
  v.pipe(
    v.number(message),
    v.check((number) => Number.isInteger(number) && number >= least && number <= most, message),
  );

const EphemeralSchema = v.object(
  {
    runtime: Name,
    model: v.optional(Name),
    effort: v.optional(Name),
    template: v.optional(Name),
    role: v.optional(Label),
    capabilities: v.optional(Labels),
    autonomy_policy: v.optional(oneOf(AUTONOMY_POLICIES)),
  },
  'is missing or wrong: a worker is an object with a "runtime"',
);

export const DelegationSchema = v.object(
  {
    id: Id,
    action: oneOf(ACTIONS),
    prompt: v.pipe(
      Text,
      v.regex(/\S/, "must not be empty"),
      v.maxLength(LONGEST_PROMPT, `must have at most ${LONGEST_PROMPT} characters`),
    ),
    agent: v.optional(Name),
    ephemeral: v.optional(EphemeralSchema),
    deps: v.optional(Labels),
    timeout: v.optional(v.pipe(v.string('must be a string such as "10m"'), DurationSchema)),
    retry: v.optional(wholeNumber(0, MOST_RETRIES, `must be a whole number from 0 to ${MOST_RETRIES}`)),
    fingerprint: v.optional(Label),
    model: v.optional(Name),
    effort: v.optional(Name),
    phase: v.optional(Label),
    worktree: v.optional(Label),
    artifacts: v.optional(Labels),
    failure_policy: v.optional(oneOf(FAILURE_POLICIES)),
    synthesis_rule: v.optional(oneOf(SYNTHESIS_RULES)),
    quorum: v.optional(wholeNumber(1, Infinity, "must be a whole number, 1 or more")),
  },
  'is missing or wrong: a delegation is an object with an "id", an "action" and a "prompt"',
);

export type Delegation = v.InferOutput<typeof DelegationSchema>;

/** Far above any sensible width, which is the tree's own bound. */
const MOST_DELEGATIONS = 1000;
const LONGEST_QUOTE = 64;

const FIELDS = Object.keys(DelegationSchema.entries);
const WORKER_FIELDS = Object.keys(DelegationSchema.entries.ephemeral.wrapped.entries);

/** What can be told of a delegation even if it has faults, so that one repair request names them all. */
interface Entry {
  label: string;
  id?: string;
  deps: string[];
  fields: Fields;
}

/** The delegations of a result, or every fault that can be seen without the Desk. */
export function readDelegations(result: Fields): { set: Delegation[] } | { faults: string[] } {
  const given = result.delegations ?? [];
  if (!Array.isArray(given)) return { faults: ['"delegations" must be a list'] };
  if (given.length > MOST_DELEGATIONS) {
    return { faults: [`"delegations" has ${given.length} entries, and ${MOST_DELEGATIONS} is the most`] };
  }

  const entries = given.map(toEntry);
  const parsed = entries.map(({ fields }) => v.safeParse(DelegationSchema, fields));
  const ids = new Set(entries.map(({ id }) => id));
  const faults = [
    ...entries.flatMap((entry, index) =>
      [
        ...(parsed[index]?.issues ?? []).map(describeIssue),
        ...ownFaults(entry.fields, result),
        ...entry.deps
          .filter((id) => !ids.has(id))
          .map((id) => `"deps" names ${quote(id)}, which is not in this set`),
      ].map((fault) => `${entry.label}: ${fault}`),
    ),
    ...duplicateIds(entries),
    ...unlikeTwins(entries),
    ...quorumFaults(entries),
    ...cycles(entries),
    ...(result.decision === "skipped" && given.length > 0
      ? ['a "skipped" result says that there was no work, so it cannot delegate']
      : []),
  ];
  return faults.length > 0 ? { faults } : { set: parsed.flatMap((one) => (one.success ? [one.output] : [])) };
}

function toEntry(given: unknown, index: number): Entry {
  const fields = isMapping(given) ? withoutBlanks(given) : {};
  if (isMapping(fields.ephemeral)) fields.ephemeral = withoutBlanks(fields.ephemeral);

  const id = typeof fields.id === "string" ? fields.id : undefined;
  const deps = Array.isArray(fields.deps) ? fields.deps.filter((dep) => typeof dep === "string") : [];
  return {
    label: `delegation ${id === undefined ? index + 1 : quote(id)}`,
    id,
    deps: [...new Set(deps)],
    fields,
  };
}

/** Models write null or "" for a field that they have nothing to put in. */
function withoutBlanks(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== ""));
}

function ownFaults(fields: Fields, { artifact_body }: Fields): string[] {
  const { agent, ephemeral, artifacts } = fields;
  const faults = [
    ...unknownFields(fields, FIELDS, "a delegation"),
    ...(isMapping(ephemeral) ? unknownFields(ephemeral, WORKER_FIELDS, '"ephemeral"') : []),
  ];

  if ((agent === undefined) === (ephemeral === undefined)) {
    faults.push(
      `give exactly one of "agent" and "ephemeral" (found ${agent === undefined ? "neither" : "both"})`,
    );
  }
  if (Array.isArray(artifacts) && artifacts.length > 0 && !artifact_body) {
    faults.push('"artifacts" needs an "artifact_body" in the result');
  }
  return faults;
}

/** A misspelt `delegations`, `deps` or `failure_policy` that was passed over would change what runs. */
export function unknownFields(fields: Fields, known: string[], owner: string): string[] {
  const unknown = Object.keys(fields).filter((name) => !known.includes(name) && fields[name] !== null);
  if (unknown.length === 0) return [];
  return [`${owner} has no field ${unknown.map(quote).join(" or ")}, only ${known.join(", ")}`];
}

/** Ids become file names, and some file systems ignore letter case. */
function duplicateIds(entries: Entry[]): string[] {
  return groups(entries, ({ id }) => id?.toLowerCase())
    .filter((same) => same.length > 1)
    .map((same) => `the id ${quote(same[0]?.id)} is used ${same.length} times`);
}

function unlikeTwins(entries: Entry[]): string[] {
  return twins(entries)
    .filter((same) => new Set(same.map(({ fields }) => fields.action)).size > 1)
    .map(
      (same) => `${same.map(({ id }) => quote(id)).join(", ")} share a "fingerprint", but not their "action"`,
    );
}

function quorumFaults(entries: Entry[]): string[] {
  const faults = entries
    .filter(({ fields }) => typeof fields.quorum === "number" && fields.quorum > entries.length)
    .map(({ label }) => `${label}: "quorum" is more than the ${entries.length} in this set`);

  const ruled = entries.find(({ fields }) => fields.synthesis_rule === "quorum");
  if (ruled && entries.every(({ fields }) => fields.quorum === undefined)) {
    faults.push(`${ruled.label}: the rule "quorum" needs a "quorum" from 1 to ${entries.length}`);
  }
  return faults;
}

function cycles(entries: Entry[]): string[] {
  const waitsFor = new Map(entries.map(({ id, deps }) => [id, [...deps]]));
  // Only the first with a fingerprint runs, so the others wait for it.
  for (const [first, ...others] of twins(entries)) {
    for (const { id } of others) if (first?.id && first.id !== id) waitsFor.get(id)?.push(first.id);
  }

  const faults: string[] = [];
  const seen = new Set<string>();
  const path = new Set<string>();
  const reported = new Set<string>();
  const visit = (id: string): void => {
    if (path.has(id) && !reported.has(id)) {
      const ring = [...path].slice([...path].indexOf(id));
      for (const member of ring) reported.add(member);
      faults.push(`"deps" form a cycle: ${[...ring, id].map(quote).join(" waits for ")}`);
    }
    if (seen.has(id)) return;

    seen.add(id);
    path.add(id);
    for (const next of waitsFor.get(id) ?? []) visit(next);
    path.delete(id);
  };
  for (const { id } of entries) if (id !== undefined) visit(id);
  return faults;
}

function twins(entries: Entry[]): Entry[][] {
  return groups(entries, ({ fields }) => fields.fingerprint);
}

function groups(entries: Entry[], keyOf: (entry: Entry) => unknown): Entry[][] {
  const byKey = groupBy(entries, keyOf);
  byKey.delete(undefined);
  return [...byKey.values()];
}

function quote(name = ""): string {
  return JSON.stringify(name.slice(0, LONGEST_QUOTE));
}

const LONGEST_RECEIVED = 60;

/** A fault in words that an agent can act on. */
export function describeIssue(issue: v.BaseIssue<unknown>): string {
  return `"${v.getDotPath(issue)}" ${issue.message} (found ${issue.received.slice(0, LONGEST_RECEIVED)})`;
}
