import { now, randomHex } from "../../base/names.ts";
import type { Seat } from "./seat.ts";

export const MOST_LINES = 150;
export const NO_HANDOVER = "none";

export const HEADINGS = [
  "1. SEAT, AUTHORITY, TOOLKIT AND HAZARDS",
  "2. OPEN WORK AND IN-FLIGHT OPERATIONS",
  "3. DEPENDENCIES",
  "4. RESUME PROCEDURE AND NEXT ACTIONS",
] as const;

/** What the template gives to be replaced: the Runtime line's parts, and one for each section. */
const RUNTIME_FORM = "Runtime: <runtime> | <session> | model <provider/model> | context <NN>%";
const PROMPTS = [
  "<What the seat may and may not do, the tools it needs, and what can go wrong.>",
  "<Each open task by id, with its commit, uncommitted changes and processes that still run.>",
  "<Who waits for whom and for what, with addresses and message ids.>",
  "<The commands to run first, in order, and what each should show.>",
];
const RUNTIME_BLANKS = RUNTIME_FORM.match(/<[^>]+>/g) ?? [];

const HEADER =
  /^HANDOVER\s+([^\s|](?:[^|]*[^\s|])?)\s*\|\s*([^\s|]+)\s*\|\s*handover-id\s+([^\s|]+)\s*\|\s*supersedes\s+([^\s|]+)$/;
const HEADER_FORM = "HANDOVER <address> | <UTC time> | handover-id <id> | supersedes <id or none>";
const UTC_TIME = /^(\d{4}-\d\d-\d\dT\d\d:\d\d)(?::\d\d(?:\.\d+)?)?Z$/;

const POINTER = "that|this|those|these|same|previous|earlier|above|last|aforementioned";
const THING =
  "(?:PR|pull\\s+request|task|thread|message|commit|handover|session|issue|release)s?|branch(?:es)?";
const EXACT_NAME = "[\\s:,]+(?![:,])\\S*[\\d@/]";
const VAGUE = new RegExp(
  `\\b(?:latest|newest|most\\s+recent)\\b|\\b(?:${POINTER})\\s+(?:${THING})\\b(?!${EXACT_NAME})`,
  "gi",
);

export interface Header {
  address: string;
  time: string;
  id: string;
  supersedes: string;
}

interface Rejection {
  code: string;
  line: number;
  message: string;
}

interface ExpectedHeader {
  seat: string;
  /** The id of the handover that the seat has now. */
  recorded: string | undefined;
  /** Whether the header's address is another name of the seat. */
  isAlias?(address: string): boolean;
}

function headerLine({ address, time, id, supersedes }: Header): string {
  return `HANDOVER ${address} | ${time} | handover-id ${id} | supersedes ${supersedes}`;
}

/** The header, if there is one, and all that keeps the text from being recorded, in the order of its lines. */
export function parseHandover(
  text: string,
  expected: ExpectedHeader,
): { header?: Header; rejections: Rejection[] } {
  const lines = text
    .trimEnd()
    .split("\n")
    .map((line) => line.trim());
  const header = parseHeader(lines[0] ?? "");

  const rejections = [
    ...(header ? headerRejections(header, expected) : [noHeader()]),
    ...runtimeRejections(lines),
    ...sectionRejections(lines),
    ...unfilledRejections(lines),
    ...vagueRejections(lines),
    ...lengthRejections(lines),
  ];
  return { header, rejections: rejections.sort((a, b) => a.line - b.line) };
}

function parseHeader(line: string): Header | undefined {
  const [, address, time, id, supersedes] = HEADER.exec(line) ?? [];
  return address && time && id && supersedes ? { address, time, id, supersedes } : undefined;
}

function noHeader(): Rejection {
  return { code: "missing-header", line: 1, message: `The first line must read: ${HEADER_FORM}` };
}

function headerRejections({ address, time, id, supersedes }: Header, expected: ExpectedHeader): Rejection[] {
  const { seat, recorded = NO_HANDOVER } = expected;
  const rejections: Rejection[] = [];
  const reject = (code: string, message: string): number => rejections.push({ code, line: 1, message });

  if (address !== seat && !expected.isAlias?.(address)) {
    reject("wrong-seat", `The header names ${address}, not ${seat}.`);
  }
  if (!isUtcTime(time)) reject("bad-time", `${time} is not a UTC time such as 2026-10-13T09:15Z.`);

  if (id === NO_HANDOVER) reject("bad-id", `The handover-id cannot be ${NO_HANDOVER}.`);
  else if (id === recorded) reject("reused-id", `The handover-id ${id} is recorded already. Give a new one.`);

  if (supersedes !== recorded) {
    const reason =
      recorded === NO_HANDOVER ? "the seat has no handover yet" : "that is the recorded handover";
    reject("wrong-supersedes", `supersedes is ${supersedes}, but must be ${recorded}: ${reason}.`);
  }
  return rejections;
}

function isUtcTime(time: string): boolean {
  const minute = UTC_TIME.exec(time)?.[1];
  // Date takes February 30 for a day in March, so the time must also read back the same.
  return minute !== undefined && (new Date(time).toJSON()?.startsWith(minute) ?? false);
}

function runtimeRejections(lines: string[]): Rejection[] {
  if (/^Runtime:\s*\S/.test(lines[1] ?? "")) return [];
  const message = "The second line must start with Runtime: and say what ran the seat.";
  return [{ code: "missing-runtime", line: 2, message }];
}

function sectionRejections(lines: string[]): Rejection[] {
  const places = HEADINGS.map((heading) =>
    lines.flatMap((line, index) => (line.startsWith(heading) ? [index + 1] : [])),
  );

  return HEADINGS.flatMap((heading, section): Rejection[] => {
    const [first, ...repeats] = places[section] ?? [];
    if (first === undefined) {
      const line = places.slice(section).flat()[0] ?? lines.length;
      return [{ code: "missing-section", line, message: `The section "${heading}" is missing.` }];
    }

    const rejections = repeats.map((line) => ({
      code: "repeated-section",
      line,
      message: `The section "${heading}" began on line ${first} already.`,
    }));
    const overtaken = HEADINGS.findLast((_, other) => other < section && (places[other]?.[0] ?? 0) > first);
    if (!overtaken) return rejections;

    const message = `The section "${heading}" must come after "${overtaken}".`;
    return [{ code: "section-order", line: first, message }, ...rejections];
  });
}

function unfilledRejections(lines: string[]): Rejection[] {
  return lines.flatMap((line, index) => {
    const blanks = (index === 1 ? RUNTIME_BLANKS : PROMPTS).filter((blank) => line.includes(blank));
    if (blanks.length === 0) return [];
    return [{ code: "unfilled", line: index + 1, message: `Replace the template's ${blanks.join(", ")}` }];
  });
}

function vagueRejections(lines: string[]): Rejection[] {
  return lines.flatMap((line, index) => {
    // A header holds only exact names, and a seat may well be called driver.latest.
    const phrases = parseHeader(line) ? [] : (line.match(VAGUE) ?? []);
    return [...new Set(phrases)].map((phrase) => ({
      code: "vague-reference",
      line: index + 1,
      message: `"${phrase}" is a vague reference. Give the exact id, number, address or commit.`,
    }));
  });
}

function lengthRejections({ length }: string[]): Rejection[] {
  if (length <= MOST_LINES) return [];
  const message = `The text has ${length} lines, and the limit is ${MOST_LINES}.`;
  return [{ code: "too-many-lines", line: MOST_LINES + 1, message }];
}

/** A handover to fill in, whose header is right as it stands. */
export function handoverTemplate(seat: Seat, supersedes: string = NO_HANDOVER): string {
  const time = now().replace(/\.\d+Z$/, "Z");
  const id = `H-${time.replace(/[-:]/g, "")}-${randomHex(8)}`;
  const header = headerLine({ address: seat.address, time, id, supersedes });
  const sections = HEADINGS.map((heading, index) => `${heading}\n${PROMPTS[index]}\n`);
  return [`${header}\n${RUNTIME_FORM}\n`, ...sections].join("\n");
}
