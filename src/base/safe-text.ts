// Our own colour travels inside ordinary strings as a mark that no stored text can hold, because it is made
// afresh in each process. Only `safeText` turns marks into escape sequences.
const MARK = `\0${Math.random().toString(36).slice(2)}:`;

const OUR_COLOUR = `${MARK}(\\d+m|K)`;
const FOREIGN_COLOUR = "(\\x1b\\[[0-9;:]*m)";
const CONTROL = "\\r(?!\\n)|[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\x7f-\\x9f]";
const BIDI = "[\\u061c\\u200e\\u200f\\u202a-\\u202e\\u2066-\\u2069]";
const SPECIAL = new RegExp([OUR_COLOUR, FOREIGN_COLOUR, CONTROL, BIDI].join("|"), "g");
const RAW_IN_JSON = new RegExp(`[\\x7f-\\x9f\\u2028\\u2029]|${BIDI}`, "g");

export function colourMark(code: number): string {
  return `${MARK}${code}m`;
}

/** What follows takes the place of the unfinished line on a terminal, and begins a new line elsewhere. */
export const REPLACE_LINE = `${MARK}K`;

/**
 * Text that can only be read, never obeyed, by a terminal. Colour from elsewhere is dropped, since logs are
 * full of it; any other control or bidi character shows as its escape, so that nothing is hidden.
 */
export function safeText(text: string, options: { colour: boolean }): string {
  return text.replace(SPECIAL, (found: string, ourCode?: string, foreignColour?: string) => {
    if (ourCode === "K") return options.colour ? "\r\x1b[K" : "\n";
    if (ourCode !== undefined) return options.colour ? `\x1b[${ourCode}` : "";
    return foreignColour === undefined ? escapeOf(found) : "";
  });
}

/** JSON whose values are verbatim. The controls that JSON would leave raw are spelt as its own escapes. */
export function safeJson(value: unknown, indent: number): string {
  return JSON.stringify(value ?? null, null, indent).replace(RAW_IN_JSON, (found) => `\\u${hex(found, 4)}`);
}

function escapeOf(character: string): string {
  return character <= "\xff" ? `\\x${hex(character, 2)}` : `\\u${hex(character, 4)}`;
}

function hex(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, "0");
}
