import { slug } from "../../base/names.ts";
import { UsageError } from "../../base/refusal.ts";

const LONGEST_LABEL = 64;
const LABEL = /^[a-z0-9]+(-[a-z0-9]+)*(\/[a-z0-9]+(-[a-z0-9]+)*)?$/;

function isLabel(text: string): boolean {
  return text.length <= LONGEST_LABEL && LABEL.test(text);
}

/** `Nightly build` is the label `nightly-build`. Letters that a label would lose could make two names one. */
export function labelFromName(name: string): string | undefined {
  if (isLabel(name.toLowerCase())) return name.toLowerCase();

  const label = slug(name, "");
  return isLabel(label) && !/[^\P{L}\p{Script=Latin}]/u.test(name) ? label : undefined;
}

export function requireLabel(label: string): string {
  if (isLabel(label)) return label;
  throw new UsageError(`${JSON.stringify(label.slice(0, LONGEST_LABEL + 1))} cannot be a workflow's label.`, {
    hint: `Use up to ${LONGEST_LABEL} lower-case letters, digits and single hyphens, with at most one slash: team/release-42.`,
  });
}
