import { ASKING, WORKING } from "../../../process/pane-host.ts";
import type { TmuxPane } from "./pane.ts";

/** What a pane shows, one entry a row. */
export interface Screen {
  rows: string[];
  /** The same rows with spaces in place of dim text, which is a hint and not input. */
  solidRows: string[];
  cursor: TmuxPane["cursor"];
  /** Whether the program has taken the whole screen, as editors and pagers do. */
  isFull: boolean;
  /** Whether the program is known to draw a prompt once it is ready. */
  drawsPrompt: boolean;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the escapes that tmux prints
const ESCAPE = /(\x1b\[[\d;:]*m|\x1b\][^\x1b\x07\n]*(?:\x1b\\|\x07)|[\x0e\x0f])/;

/** A colour's own numbers, among which a 2 does not mean dim. */
const COLOUR = /\b[345]8;(5;\d+|2;\d+;\d+;\d+)/g;

/** Reads the output of `capture-pane -e`, in which a style lasts across rows. */
export function parseScreen(captured: string, facts: Omit<Screen, keyof Rows>): Screen {
  return { ...parseRows(captured), ...facts };
}

type Rows = Pick<Screen, "rows" | "solidRows">;

function parseRows(captured: string): Rows {
  let [plain, solid, isDim] = ["", "", false];

  for (const [at, part] of captured.split(ESCAPE).entries()) {
    if (at % 2 === 0) {
      plain += part;
      solid += isDim ? part.replace(/[^\n]/g, " ") : part;
    } else if (part[1] === "[") {
      for (const code of part.slice(2, -1).replace(COLOUR, "39").split(";")) {
        if (["", "0", "2", "22"].includes(code)) isDim = code === "2";
      }
    }
  }
  return { rows: plain.split("\n"), solidRows: solid.split("\n") };
}

const HALF_TYPED = "Its prompt holds text that somebody has not sent yet.";
const STARTING = "Its agent is still starting.";
const UNSURE = "Its screen shows no empty prompt.";

/** The line above or below an input field. */
const RULE = /^\s*[╭╰╹]?[─━▀▄]{2}.*[─━▀▄]{3}[╮╯]?\s*$/;
const SIDES = /^\s*[│┃]|│\s*$/g;
const MARK = /^\s*[\w-]*[>❯›](?=\s|$)/;

/** Hints in an empty field that are grey rather than dim. */
const PLACEHOLDER = /^(Type your message or @path\/to\/file|Ask anything(\.\.\.|…)( ".*")?)$/;

const BUSY = /esc (again )?(to )?interrupt|\(esc to cancel, \d|^── \S Working/i;
const KEY_HINT = /\b(esc|escape|enter)\b\S* (to )?(cancel|back|confirm|select|continue|submit)|press enter/i;
const CHOICE = /^\s*([❯›●>]\s*)?\d[.)] \S|[[(]y(es)?\/no?\b/i;
const QUESTION = /[?:]\s*$/;

/** How many rows above the input field an agent shows that it is at work. */
const STATUS_ROWS = 5;

/** Why nothing may be typed now. Only an empty prompt of an idle agent gives no reason. */
export function obstacleOn(screen: Screen): string | undefined {
  const { rows, cursor } = screen;
  const [above, row, below] = [rows.slice(0, cursor.y), rows[cursor.y] ?? "", rows.slice(cursor.y + 1)];
  if ([...above.slice(-STATUS_ROWS), ...below].some((each) => BUSY.test(each))) return WORKING;
  if ([row, ...below].some((each) => KEY_HINT.test(each)) || CHOICE.test(unboxed(row))) return ASKING;

  if (isCodexStarting(above, below)) return STARTING;

  const hasMark = MARK.test(unboxed(row));
  const isFramed = RULE.test(above.at(-1) ?? "") && RULE.test(below[0] ?? "");
  if (!isEmptyAtCursor(screen)) return hasMark || isFramed ? HALF_TYPED : UNSURE;
  if (isFramed || PLACEHOLDER.test(inputOf(row))) return undefined;

  // Without a frame, what stands above is not known to be the past, and what stands below may be more input.
  const said = above.findLast((each) => each.trim() !== "") ?? "";
  if ([KEY_HINT, CHOICE].some((sign) => sign.test(said))) return ASKING;
  if (!cursor.isShown || unboxed(below[0] ?? "").trim() !== "") return UNSURE;
  if (hasMark || isInSidedField(screen)) return undefined;

  if (QUESTION.test(said)) return ASKING;
  return readsLines(screen) ? undefined : UNSURE;
}

/** Whether the input that ends at the cursor is this line and nothing else, however it was wrapped. */
export function holdsOnly({ rows, cursor }: Screen, line: string): boolean {
  const wanted = squeezed(line);
  let shown = "";

  for (const row of rows.slice(0, cursor.y + 1).reverse()) {
    // A small field scrolls, and shows only the end.
    if (RULE.test(row)) return shown !== "" && wanted.endsWith(shown);

    const text = squeezed(inputOf(row));
    // Below a line that was sent, the cursor stands in a row without text.
    if (text === "" && (shown !== "" || cursor.x === 0 || MARK.test(unboxed(row)))) return false;
    shown = text + shown;
    if (shown.length >= wanted.length) break;
  }
  return shown === wanted;
}

/** For a host that gives no cursor, as Herdr does not. An agent whose field is not known gives no reason. */
export function unsentTextOf(agent: string, captured: string): string | undefined {
  const { rows, solidRows } = parseRows(captured.replaceAll("\r", ""));
  const { first, end, mark } = fieldOf(agent, rows) ?? { first: 0, end: 0 };

  const isTyped = (row: string, index: number): boolean => {
    const from = (index === 0 && mark?.exec(row)?.[0].length) || 0;
    const shown = unboxed(row.slice(from)).trim();
    const solid = unboxed(solidRows[first + index]?.slice(from) ?? "").trim();
    // A drawn cursor takes the dimness from the first letter of a hint.
    const isHint = solid.length === 1 && shown.length > 1 && shown.startsWith(solid);
    return solid !== "" && !isHint && !PLACEHOLDER.test(shown);
  };
  return rows.slice(first, end).some(isTyped) ? HALF_TYPED : undefined;
}

/** What begins the input field, in any of the agent's modes. */
const FIELD_MARKS = new Map([
  ["claude", /^[│ ]{0,2}[❯>!](?=\s|$)/],
  ["codex", /^[›»!](?=\s|$)/],
  ["gemini", /^[│ ]{0,2}[>!*](?=\s|$)/],
]);

/** The rows of the input field, which is the lowest thing of its shape. Earlier prompts look much the same. */
function fieldOf(agent: string, rows: string[]): { first: number; end: number; mark?: RegExp } | undefined {
  const lastAbove = (end: number, fits: (row: string) => boolean): number =>
    rows.slice(0, Math.max(end, 0)).findLastIndex(fits);
  const isRule = (row: string): boolean => RULE.test(row);
  const bottom = lastAbove(rows.length, isRule);

  if (agent === "pi") {
    const top = lastAbove(bottom, isRule);
    return top < 0 ? undefined : { first: top + 1, end: bottom };
  }
  if (agent === "opencode") {
    // The field's last row names the model.
    const first = lastAbove(bottom, (row) => !row.trimStart().startsWith("┃")) + 1;
    return bottom < 1 ? undefined : { first, end: bottom - 1 };
  }

  const mark = FIELD_MARKS.get(agent);
  const first = mark ? lastAbove(rows.length, (row) => mark.test(row)) : -1;
  if (first < 0) return undefined;
  const below = rows.findIndex((row, at) => at > first && (isRule(row) || row.trim() === ""));
  return { first, end: below < 0 ? rows.length : below, mark };
}

/** Codex shows a prompt for seconds before it asks about the folder. Only its status line tells the real one. */
function isCodexStarting(above: string[], below: string[]): boolean {
  const footer = below.filter((row) => !RULE.test(row)).join("");
  return above.some((row) => row.includes(">_ OpenAI Codex")) && /^(\? for shortcuts)?$/.test(footer.trim());
}

/** A plain program that has printed all it had to, and draws no box or menu. */
function readsLines({ rows, cursor, isFull, drawsPrompt }: Screen): boolean {
  const isLast = cursor.x === 0 && rows.slice(cursor.y).every((row) => row.trim() === "");
  const recent = rows.slice(0, cursor.y).slice(-STATUS_ROWS);
  return isLast && !isFull && !drawsPrompt && !recent.some((row) => /^\s*[│┃╰❯›●]/.test(row));
}

function isEmptyAtCursor({ rows, solidRows, cursor }: Screen): boolean {
  const [row = "", solid = ""] = [rows[cursor.y], solidRows[cursor.y]];
  if (inputOf(row.slice(0, cursor.x)) !== "") return false;
  if (PLACEHOLDER.test(inputOf(row))) return true;

  // A drawn cursor takes the dimness from the first letter of a hint.
  const hasHint = solid.slice(cursor.x + 1).trimEnd() !== row.slice(cursor.x + 1).trimEnd();
  return unboxed(solid.slice(cursor.x + Number(hasHint))).trim() === "";
}

/** OpenCode's field has a bar on its left, an empty row on each side of the input, and a rule further down. */
function isInSidedField({ rows, cursor }: Screen): boolean {
  const around = [rows[cursor.y - 1], rows[cursor.y + 1]];
  const isOneRow = !rows[cursor.y - 2]?.includes("┃") && RULE.test(rows[cursor.y + 3] ?? "");
  return isOneRow && around.every((row) => row?.trim() === "┃");
}

function inputOf(row: string): string {
  return unboxed(row).replace(MARK, "").trim();
}

function unboxed(row: string): string {
  return row.replace(SIDES, "");
}

function squeezed(text: string): string {
  return text.replace(/\s/g, "");
}
