import measure from "fast-string-truncated-width";
import { safeText } from "./safe-text.ts";

const PRINTABLE_ASCII = /^[ -~]*$/;
const NOT_PLAIN_WORDS = /[^ -~]|^ | $| {2}/;
const GAP = "  ";
const LONGEST_FIELD = 512;

function widthOf(text: string): number {
  return PRINTABLE_ASCII.test(text) ? text.length : measure(safeText(text, { colour: false })).width;
}

function joinLines(text: string): string {
  return text.replace(/[\t\n\r\u2028\u2029]+/g, " ");
}

/** The text on one line, without colour, and cut with `…` if it is wider than `width` terminal cells. */
export function oneLine(text: string, width: number = Number.POSITIVE_INFINITY): string {
  if (text.length <= width && !NOT_PLAIN_WORDS.test(text)) return text;

  const line = safeText(text.replace(/\s+/g, " ").trim(), { colour: false });
  if (line.length <= width && PRINTABLE_ASCII.test(line)) return line;

  const { truncated, index } = measure(line, { limit: Math.max(width, 1), ellipsis: "…" });
  return truncated ? `${line.slice(0, index)}…` : line;
}

/** One line a row, with cells aligned two spaces apart. A row's last cell never widens its column. */
export function columns(rows: string[][], options: { indent?: string } = {}): string {
  const table = rows.map((row) => row.slice(0, row.findLastIndex(Boolean) + 1).map(joinLines));

  const widths: number[] = [];
  for (const row of table) {
    for (let column = 0; column < row.length - 1; column++) {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(row[column] ?? ""));
    }
  }

  const pad = (cell: string, column: number, row: string[]): string =>
    column === row.length - 1 ? cell : cell + " ".repeat((widths[column] ?? 0) - widthOf(cell));
  return table.map((row) => (options.indent ?? "") + row.map(pad).join(GAP)).join("\n");
}

/** Stored text as one line that a terminal only shows, of at most 512 characters. */
export function safeField(text: string | null | undefined): string {
  // Counted in characters and not in cells, since marks and joiners take up none.
  const characters = [...oneLine(text ?? "")];
  if (characters.length <= LONGEST_FIELD) return characters.join("");
  return `${characters.slice(0, LONGEST_FIELD - 1).join("")}…`;
}

/** `2026-10-10T12:20:49Z` */
export function toTheSecond(time: string): string {
  return safeField(time.replace(/\.\d+/, ""));
}
