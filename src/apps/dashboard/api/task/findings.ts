import { posix } from "node:path";
import { describeFindings } from "../../../../agents/result.ts";
import { isMapping } from "../../../../base/collections.ts";
import { cut } from "../../../../base/wording.ts";

export interface ShownFinding {
  reviewer: string;
  /** The commit that was reviewed, to which `line` refers. */
  commit: string | null;
  severity: string | null;
  file: string | null;
  line: number | null;
  text: string;
}

const LONGEST_TEXT = 4000;

/** A reviewer may put anything in `findings`. What is no place or severity stays in the text. */
export function readFindings(given: unknown[], source: Pick<ShownFinding, "reviewer" | "commit">): ShownFinding[] {
  return given.flatMap((raw): ShownFinding[] => {
    if (describeFindings([raw]).length === 0) return [];

    const fields = isMapping(raw) ? raw : { title: raw };
    const severity = typeof fields.severity === "string" ? fields.severity : null;
    const place = placeOf(fields.file, fields.line);
    const rest = {
      ...fields,
      ...(severity !== null && { severity: undefined }),
      ...(place.file !== null && { file: undefined }),
      ...(place.line !== null && { line: undefined }),
    };
    const text = cut(describeFindings([rest])[0] ?? "", LONGEST_TEXT);
    return [{ ...source, severity, ...place, text }];
  });
}

/** Takes `./a.js`, `a.js:12` and a range of lines, which counts as its first. */
function placeOf(file: unknown, line: unknown): Pick<ShownFinding, "file" | "line"> {
  if (typeof file !== "string" || file.trim() === "") return { file: null, line: null };

  const [, path = file, suffix] = file.match(/^(.+?):(\d+)(?:[-:]\d+)?$/) ?? [];
  const number = Number.parseInt(String(line ?? suffix), 10);
  return { file: posix.normalize(path), line: number > 0 ? number : null };
}
