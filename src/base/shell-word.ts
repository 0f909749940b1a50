/** A leading `name=` would make an assignment, and zsh and fish expand a leading `=` or `%`. */
const NEEDS_NO_QUOTES = /^(?!%|\w*=)[\w@%+=:,./-]+$/;

/** Inside single quotes, fish still reads a backslash that comes before a quote or another backslash. */
const STANDS_OUTSIDE_QUOTES = /'|\\(?=['\\]|$)/g;

/** The text as one word of a shell command, quoted only where it must be. */
export function shellWord(text: string): string {
  return NEEDS_NO_QUOTES.test(text) ? text : `'${text.replace(STANDS_OUTSIDE_QUOTES, "'\\$&'")}'`;
}

export function commandLine(...words: string[]): string {
  return words.map(shellWord).join(" ");
}
