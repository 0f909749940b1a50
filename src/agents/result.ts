import * as v from "valibot";
import type { Fields } from "../base/collections.ts";
import { isMapping } from "../base/collections.ts";
import { echoesOf, type JsonSpan, jsonSpans } from "./answer-json.ts";
import type { Delegation } from "./delegation.ts";
import { describeIssue, readDelegations, unknownFields } from "./delegation.ts";

export const DECISIONS = [
  "approved",
  "changes_requested",
  "blocked",
  "implemented",
  "failed",
  "skipped",
] as const;
const NAMES_DECISION = /[{,]\s*["'“]?decision["'”]?\s*:|"decision"\s*:/;
const NAMES_REQUEST = /["'“]?(?:delegations|human_questions)["'”]?\s*:\s*(?!\s|\[\s*\]|null)/;

const MOST_FAULTS = 100;
const MOST_QUESTIONS = 20;
const MOST_LEARNINGS = 20;
const LONGEST_ARTIFACT = 200_000;

const Decision = v.picklist(DECISIONS, `must be one of ${DECISIONS.join(", ")}`);
const Text = v.string("must be a string");
const Texts = v.array(Text, "must be a list of strings");

/** No rule rests on these lists, so their form is not worth a repair request. */
const Lines = v.pipe(
  v.unknown(),
  v.transform((given) => describeFindings([given].flat())),
);

const Learning = v.object({ key: Text, content: Text, scope: v.fallback(v.optional(Text), undefined) });
const Learnings = v.pipe(
  v.unknown(),
  v.transform((given) => [given].flat().filter((one) => v.is(Learning, one))),
  v.transform((valid) => valid.slice(0, MOST_LEARNINGS).map((one) => v.parse(Learning, one))),
);

const Question = v.looseObject(
  { id: Text, prompt: Text, choices: v.optional(Texts) },
  'is missing or wrong: a question is an object with an "id" and a "prompt"',
);

const Questions = v.pipe(
  v.array(Question, "must be a list of questions"),
  v.maxLength(MOST_QUESTIONS, `must have at most ${MOST_QUESTIONS} questions`),
  v.check((all) => new Set(all.map(({ id }) => id)).size === all.length, "must each have an id of their own"),
);

const AgentResultSchema = v.looseObject(
  {
    decision: Decision,
    summary: v.optional(Text),
    findings: v.optional(v.array(v.unknown(), "must be a list")),
    changes_made: v.optional(Lines),
    tests_run: v.optional(Lines),
    needs: v.optional(Texts),
    artifact_body: v.optional(
      v.pipe(Text, v.maxLength(LONGEST_ARTIFACT, `must have at most ${LONGEST_ARTIFACT} characters`)),
    ),
    human_questions: v.optional(Questions),
    learnings: v.optional(Learnings),
  },
  "is missing",
);

export type AgentResult = v.InferOutput<typeof AgentResultSchema>;

type Reading =
  | { result: AgentResult; delegations?: Delegation[] }
  /** `asks`: it may have tried to delegate or to put a question, which taking it for plain text would lose. */
  | { malformed: string; asks?: boolean };

interface Coordinator {
  lastAnswer: string;
  /** If given, a result may have these fields besides its own, and no others. */
  furtherFields?: string[];
}

/**
 * The last object in an answer that has a `decision`. One that is copied from `prompt` does not count if it
 * approves or delegates. Its delegations are looked at only if it is a `coordinator`'s.
 */
export function readResult(answer: string, prompt?: string, coordinator?: Coordinator): Reading | undefined {
  const delegates = coordinator !== undefined;
  const isRepeat = echoesOf(coordinator?.lastAnswer ?? "");
  const isEcho = prompt === undefined ? () => false : echoesOf(prompt);
  const asks = ({ text }: JsonSpan): boolean => delegates && NAMES_REQUEST.test(text);
  const spans = jsonSpans(answer).filter((span) => NAMES_DECISION.test(span.text) || asks(span));
  const firstUnclosed = spans.find((span) => !span.closed);

  for (const span of spans.toReversed()) {
    const refuse = (malformed: string): Reading => (asks(span) ? { malformed, asks: true } : { malformed });
    const parsed = parse(span);
    if (typeof parsed === "string") {
      if (!NAMES_DECISION.test(span.text)) continue;
      return refuse(parsed);
    }

    const fields =
      isMapping(parsed.gitmoot_result) && !("decision" in parsed) ? parsed.gitmoot_result : parsed;
    const delegating = delegates && countDelegations(fields) > 0;
    if (!("decision" in fields) && !delegating) continue;

    // A coordinator that repeats itself is looping, which is for the tree to notice.
    const mustBeOwn = delegating ? !isRepeat(fields) : fields.decision === "approved";
    if (mustBeOwn && isEcho(fields)) continue;
    // After a result that broke off, an approval in mid-text may be a quotation inside it.
    const mayBeQuoted = firstUnclosed && firstUnclosed.end < span.end;
    if (fields.decision === "approved" && mayBeQuoted && /[^\s`]/.test(answer.slice(span.end))) continue;

    const strays = strayFields(fields, coordinator?.furtherFields);
    const read = validate(fields, delegates, strays);
    if (typeof read !== "string") return read;
    return strays.length > 0 && v.is(Decision, fields.decision)
      ? { malformed: read, asks: true }
      : refuse(read);
  }
  return undefined;
}

export function countDelegations({ delegations }: Fields): number {
  return Array.isArray(delegations) ? delegations.length : 0;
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

function strayFields(fields: Fields, further: string[] | undefined): string[] {
  const own = [...Object.keys(AgentResultSchema.entries), "delegations"];
  return further ? unknownFields(fields, [...own, ...further], "the top level") : [];
}

/** The result, or all that is wrong with it. */
function validate(fields: Fields, delegates: boolean, strays: string[]): Reading | string {
  // Models write null for a field that they have nothing to put in.
  const given = Object.entries(fields).filter(
    ([name, value]) =>
      value !== null || name === "decision" || !Object.hasOwn(AgentResultSchema.entries, name),
  );
  const checked = v.safeParse(AgentResultSchema, Object.fromEntries(given));
  const read = delegates ? readDelegations(fields) : { set: [] };
  if (checked.success && "set" in read && strays.length === 0) {
    return read.set.length > 0
      ? { result: checked.output, delegations: read.set }
      : { result: checked.output };
  }

  const faults = [
    ...strays,
    ...(checked.issues ?? []).map(describeIssue),
    ...("faults" in read ? read.faults : []),
  ];
  if (faults.length === 1) return `In the result, ${faults[0]}.`;

  const more = faults.length > MOST_FAULTS ? [`and ${faults.length - MOST_FAULTS} more`] : [];
  return [`The result has ${faults.length} faults:`, ...faults.slice(0, MOST_FAULTS), ...more].join("\n- ");
}

/** One line for each finding, such as `[high] src/limit.js:12: Off by one`. */
export function describeFindings(findings: unknown[]): string[] {
  return findings
    .map((finding) => (isMapping(finding) ? describeFinding(finding, " — ") : asText(finding)))
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter((line) => line !== "");
}

/** Each finding as Markdown. Its detail keeps its lines and starts a paragraph, as a fence or a list must. */
export function findingsAsMarkdown(findings: unknown[]): string[] {
  return findings
    .map((finding) => (isMapping(finding) ? describeFinding(finding, "\n\n") : asText(finding)).trim())
    .filter((text) => text !== "");
}

function describeFinding(
  { severity, file, line, title, detail, ...others }: Fields,
  between: string,
): string {
  const place = asText(file) ? joined([file, line], ":") : asText(line) && `line ${asText(line)}`;
  const rest = Object.entries(others).map(([name, value]) => asText(value) && `${name}: ${asText(value)}`);
  const words = joined([title, detail, ...rest], between);

  return joined([asText(severity) && `[${asText(severity)}]`, joined([place, words], ": ")], " ");
}

function joined(parts: unknown[], separator: string): string {
  return parts.map(asText).filter(Boolean).join(separator);
}

function asText(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}
