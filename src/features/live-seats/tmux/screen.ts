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
export function parseScreen(captured: string, facts: Omit<Screen, "rows" | "solidRows">): Screen {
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
  return { rows: plain.split("\n"), solidRows: solid.split("\n"), ...facts };
}
