import { posix } from "node:path";
import { describeFindings } from "../../../../agents/result.ts";

const SEVERITIES = ["critical", "blocker", "blocking", "high", "major", "medium", "minor", "low", "nit"];
const FILLER = new Set(
  "a an and are as at be by for in is it no not of on or that the this to when with".split(" "),
);
const NEARBY_LINES = 3;
/** Findings in other words are sought among this many of a file, so that a flood of them stays cheap. */
const MOST_COMPARED = 100;

type Fields = Record<string, unknown>;

interface Finding {
  lens: string;
  fields: Fields;
  file: string;
  line: number | undefined;
  words: Set<string>;
}

/**
 * Each fault once, the gravest first, with the `lenses` that found it. What the others said of it in other
 * words is kept under `also`, so that a wrong match loses nothing.
 */
export function mergeFindings(opinions: { lens: string; findings: unknown[] }[]): Fields[] {
  const groups = new Set<Finding[]>();
  const byWording = new Map<string, Finding[]>();
  const byFile = new Map<string, Finding[][]>();

  for (const finding of opinions.flatMap(({ lens, findings }) =>
    findings.flatMap((raw) => read(lens, raw)),
  )) {
    const wording = JSON.stringify([finding.file, finding.line, [...finding.words]]);
    const neighbours = byFile.get(finding.file) ?? [];
    const group = byWording.get(wording) ?? neighbours.find((each) => belongsTo(each, finding)) ?? [];

    if (group.length === 0 && neighbours.length < MOST_COMPARED)
      byFile.set(finding.file, [...neighbours, group]);
    group.push(finding);
    groups.add(group);
    byWording.set(wording, group);
  }

  return [...groups].map(combine).sort((one, other) => rank(one) - rank(other));
}

function read(lens: string, raw: unknown): Finding[] {
  const [whole] = describeFindings([raw]);
  if (!whole) return [];

  const fields: Fields = typeof raw === "object" && !Array.isArray(raw) ? { ...raw } : { title: whole };
  const { title, file, line, severity: _, ...others } = fields;
  const text = typeof title === "string" ? title : (describeFindings([others])[0] ?? "");
  const words = text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [text];
  return [
    {
      lens,
      fields,
      file: typeof file === "string" ? posix.normalize(file) : "",
      line: Number.parseInt(String(line), 10) || undefined,
      words: new Set(words),
    },
  ];
}

/** A reviewer who lists two things means two, however alike they sound. */
function belongsTo(group: Finding[], finding: Finding): boolean {
  return group.every(({ lens }) => lens !== finding.lens) && group.some((each) => isAlike(each, finding));
}

/** The surer the place, the fewer words need to agree. */
function isAlike(one: Finding, other: Finding): boolean {
  const telling = (words: Iterable<string>): string[] => [...words].filter((word) => !FILLER.has(word));
  const shared = telling(one.words).filter((word) => other.words.has(word)).length;
  const likeness = shared / telling(new Set([...one.words, ...other.words])).length;

  if (!one.file || !one.line || !other.line) return likeness >= 0.75;
  if (one.line === other.line) return likeness >= 0.2;
  return Math.abs(one.line - other.line) <= NEARBY_LINES && likeness >= 0.5;
}

function combine(group: Finding[]): Fields {
  const [gravest, ...rest] = group.toSorted((one, other) => rank(one.fields) - rank(other.fields)) as [
    Finding,
    ...Finding[],
  ];
  const said = ({ fields: { severity: _severity, file: _file, line: _line, ...words } }: Finding): string =>
    describeFindings([words])[0] ?? "";

  const known = said(gravest).toLowerCase();
  const also = [...new Set(rest.map(said))].filter((words) => !known.includes(words.toLowerCase()));
  const lenses = [...new Set(group.map(({ lens }) => lens))];
  return { ...gravest.fields, lenses, ...(also.length > 0 && { also }) };
}

function rank({ severity }: Fields): number {
  const index = SEVERITIES.indexOf(String(severity).toLowerCase());
  return index < 0 ? SEVERITIES.indexOf("medium") : index;
}
