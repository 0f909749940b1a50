import { CORE_SCHEMA, dump } from "js-yaml";
import prettyMs from "pretty-ms";
import { columns, oneLine } from "./columns.ts";
import { colourMark } from "./safe-text.ts";

type Paint = (text: string) => string;

/** What a command lays its text out with. Whether colour shows is decided when the text is printed. */
export interface View {
  /** The terminal's width, or infinity without one, so that a pipe gets whole lines. */
  width: number;
  bold: Paint;
  dim: Paint;
  red: Paint;
  green: Paint;
  yellow: Paint;
  cyan: Paint;
  /** Makes the commands in a hint fit to be pasted. Only Deskmoot's own words go through it. */
  hint: Paint;
  /** A hint that is a command, in its colour. */
  command: Paint;
  columns: typeof columns;
  oneLine: typeof oneLine;
  /** `340ms`, `4.2s`, `3m 7s`. */
  duration(milliseconds: number): string;
  yaml(record: object): string;
}

function inColour(on: number, off: number): Paint {
  return (text) => (text === "" ? "" : colourMark(on) + text + colourMark(off));
}

/** Where it is known that no colour will show, leaving it out spares a long list much work. */
export function createView(
  width: number = Number.POSITIVE_INFINITY,
  { colour = true, hint = (text: string): string => text } = {},
): View {
  const paint: typeof inColour = colour ? inColour : () => (text) => text;
  return {
    width,
    bold: paint(1, 22),
    dim: paint(2, 22),
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    cyan: paint(36, 39),
    hint,
    command: (text) => paint(36, 39)(hint(text)),
    columns,
    oneLine,
    duration: (milliseconds) =>
      prettyMs(Math.max(0, milliseconds), {
        unitCount: 2,
        secondsDecimalDigits: milliseconds < 10_000 ? 1 : 0,
      }),
    yaml: (record) => dump(record, { schema: CORE_SCHEMA, lineWidth: -1, noRefs: true, skipInvalid: true }),
  };
}

export function indented(text: string): string {
  return text.trimEnd().replace(/^(?=.)/gm, "  ");
}

/** A heading over an indented body, or nothing when there is no body. */
export function section(heading: string, body: string | null | undefined, view: View): string {
  return body?.trim() ? `${view.bold(heading)}\n${indented(body)}` : "";
}

/** The parts that are not empty, a blank line apart. */
export function sections(parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Labelled values in two columns, without those that are absent. */
export function facts(values: Record<string, string | null | undefined>, view: View): string {
  const rows = Object.entries(values).flatMap(([label, value]) => (value ? [[view.dim(label), value]] : []));
  return view.columns(rows);
}

/** The closing line of a summary, if there is a next step. */
export function nextLine(hint: string | undefined, view: View): string | undefined {
  return hint && `${view.bold("next:")} ${view.hint(hint).replaceAll("\n", "\n      ")}`;
}

export function paintState(state: string, view: View): string {
  if (["done", "merged"].includes(state)) return view.green(state);
  if (["failed", "blocked", "cancelled"].includes(state)) return view.red(state);
  if (["paused", "interrupted", "unattended"].includes(state)) return view.yellow(state);
  return state === "running" ? view.cyan(state) : state;
}

/** Rows of two columns, of which only the first shows the label. */
export function labelled(label: string, lines: string[]): string[][] {
  return lines.map((line, index) => [index === 0 ? label : "", line]);
}
