import * as v from "valibot";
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
