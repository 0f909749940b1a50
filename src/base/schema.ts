import type { BaseIssue } from "valibot";
import * as v from "valibot";

export type Path = (string | number)[];

/** One thing that a schema objects to, and where in the record it is. */
export interface SchemaObjection {
  path: Path;
  issue: BaseIssue<unknown>;
}

/** Flattens a union's issues into those of its options, whose paths start at the union. */
export function objections(issues: readonly BaseIssue<unknown>[], parent: Path = []): SchemaObjection[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...(issue.path ?? []).map((step) => step.key as string | number)];
    return issue.issues ? objections(issue.issues, path) : [{ path, issue }];
  });
}

/** The first issue; for a union, that of the option which came closest. */
export function mainObjection(
  issues: readonly [BaseIssue<unknown>, ...BaseIssue<unknown>[]],
): SchemaObjection {
  return objections([issues[0]]).reduce((best, next) => (next.path.length > best.path.length ? next : best));
}

const PLAIN_WORDS: Record<string, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  Array: "a list",
  Object: "a set of `name: value` fields",
};

export function describeObjection({ path, issue }: SchemaObjection): string {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  const field = steps.length === 0 ? "The record" : `The field ${steps.join("").slice(1)}`;

  if (issue.input === undefined) return `${field} is missing.`;
  if (issue.kind !== "schema") {
    // Our own checks word their message to follow the field's name.
    return `${field} ${issue.message.startsWith("must ") ? issue.message : `is wrong: ${issue.message}`}.`;
  }

  const expected = PLAIN_WORDS[issue.expected ?? ""] ?? issue.expected;
  const received = PLAIN_WORDS[issue.received] ?? issue.received.slice(0, 80);
  return `${field} must be ${expected}, not ${received}.`;
}

/** One of a few lower-case words, in whatever letter case a person typed it. */
export function oneOf<const Word extends string>(words: readonly Word[]): v.GenericSchema<string, Word> {
  return v.pipe(v.string(), v.toLowerCase(), v.picklist(words));
}
