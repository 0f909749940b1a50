import * as v from "valibot";
import { echoesOf } from "./echo.ts";
import { type JsonSpan, jsonSpans } from "./json-spans.ts";

export const DECISIONS = [
  "approved",
  "changes_requested",
  "blocked",
  "implemented",
  "failed",
  "skipped",
] as const;
const NAMES_DECISION = /[{,]\s*["'“]?decision["'”]?\s*:|"decision"\s*:/;

const Text = v.string("must be a string");
const Texts = v.array(Text, "must be a list of strings");

const Question = v.looseObject(
  { id: Text, prompt: Text, choices: v.optional(Texts) },
  'is missing or wrong: a question is an object with an "id" and a "prompt"',
);

const AgentResultSchema = v.looseObject({
  decision: v.picklist(DECISIONS, `must be one of ${DECISIONS.join(", ")}`),
  summary: v.optional(Text),
  findings: v.optional(v.array(v.unknown(), "must be a list")),
  needs: v.optional(Texts),
  human_questions: v.optional(v.array(Question, "must be a list of questions")),
});

export type AgentResult = v.InferOutput<typeof AgentResultSchema>;

type Reading = { result: AgentResult } | { malformed: string };
type Fields = Record<string, unknown>;

/** The last object in an answer that has a `decision`. An approval copied from `prompt` does not count. */
export function readResult(answer: string, prompt?: string): Reading | undefined {
  const isEcho = prompt === undefined ? () => false : echoesOf(prompt);
  const spans = jsonSpans(answer).filter((span) => NAMES_DECISION.test(span.text));
  const firstUnclosed = spans.find((span) => !span.closed);

  for (const span of spans.toReversed()) {
    const parsed = parse(span);
    if (typeof parsed === "string") return { malformed: parsed };

    const fields =
      isFields(parsed.gitmoot_result) && !("decision" in parsed) ? parsed.gitmoot_result : parsed;
    if (!("decision" in fields)) continue;

    if (fields.decision === "approved") {
      if (isEcho(fields)) continue;
      // After a result that broke off, an approval in mid-text may be a quotation inside it.
      if (firstUnclosed && firstUnclosed.end < span.end && /[^\s`]/.test(answer.slice(span.end))) continue;
    }
    return validate(fields);
  }
  return undefined;
}

/** The object's fields, or what is wrong with it. */
function parse(span: JsonSpan): Fields | string {
  if (!span.closed) return "The result is not valid JSON: a string or the object itself is never closed.";
  try {
    // The round trip refuses nesting too deep to be stored.
    return JSON.parse(JSON.stringify(JSON.parse(span.text)));
  } catch (error) {
    return `The result is not valid JSON: ${(error as Error).message}.`;
  }
}

function validate(fields: Fields): Reading {
  // Models write null for a field that they have nothing to put in.
  const given = Object.entries(fields).filter(
    ([name, value]) =>
      value !== null || name === "decision" || !Object.hasOwn(AgentResultSchema.entries, name),
  );
  const checked = v.safeParse(AgentResultSchema, Object.fromEntries(given));
  if (checked.success) return { result: checked.output };

  const faults = checked.issues
    .slice(0, 5)
    .map((issue) => `"${v.getDotPath(issue)}" ${issue.message} (found ${issue.received.slice(0, 60)})`);
  return { malformed: `In the result, ${faults.join("; ")}.` };
}

/** One line for each finding, such as `[high] src/limit.js:12: Off by one`. */
export function describeFindings(findings: unknown[]): string[] {
  return findings
    .map((finding) => (isFields(finding) ? describeFinding(finding) : asText(finding)))
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter((line) => line !== "");
}

function describeFinding({ severity, file, line, title, detail, ...others }: Fields): string {
  const place = asText(file) ? joined([file, line], ":") : asText(line) && `line ${asText(line)}`;
  const rest = Object.entries(others).map(([name, value]) => asText(value) && `${name}: ${asText(value)}`);
  const words = joined([title, detail, ...rest], " — ");

  return joined([asText(severity) && `[${asText(severity)}]`, joined([place, words], ": ")], " ");
}

function joined(parts: unknown[], separator: string): string {
  return parts.map(asText).filter(Boolean).join(separator);
}

function asText(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
