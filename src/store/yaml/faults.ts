import type { State, YAMLException } from "js-yaml";

/** Something that YAML cannot read, or reads otherwise than its writer meant. */
export interface YamlFault {
  line: number;
  message: string;
  advice?: string;
}

const NO_BREAK_SPACE = "A no-break space stands where YAML needs an ordinary one.";
const MAY_BE_MISREAD = /!\s|\s#\d|[\u00a0“‘„]/;

/** What comes along when YAML is pasted from a page or an answer, or merged. */
const FOREIGN_LINES: [RegExp, string][] = [
  [/^<{7} /, "The file holds Git conflict markers."],
  [/^```/, "This line is a Markdown code fence. Delete it."],
  [/^[ -]*(\w+:)?\u00a0/, NO_BREAK_SPACE],
];

/** The likely cause of a syntax error, which the parser tends to report on a later line. */
function foreignLine(text: string): YamlFault | undefined {
  const lines = text.split("\n");
  for (const [pattern, message] of FOREIGN_LINES) {
    const index = lines.findIndex((line) => pattern.test(line));
    if (index >= 0) return { line: index + 1, message };
  }
  return undefined;
}

export function syntaxFault(text: string, { reason, mark }: YAMLException): YamlFault {
  const lines = text.split("\n");
  const line = Math.min((mark?.line ?? 0) + 1, lines.length);
  const shown = lines[line - 1] ?? "";
  const wantsQuotes = /\$\{|[:-] [!*@`%]|[[,] ?[!*]/.test(shown) || shown.split(": ").length > 2;

  return (
    foreignLine(text) ?? {
      line,
      message: `This is not valid YAML: ${reason.slice(0, 200)}.`,
      advice: wantsQuotes
        ? "Put text that holds `: ` or braces, or starts with a sign, in quotes."
        : undefined,
    }
  );
}

/**
 * A listener for js-yaml, which adds to `faults` the values that are valid YAML and yet not what was typed.
 * With `literal`, values are commands, globs and names, in which a word processor's signs have no place.
 */
export function misreadings(
  text: string,
  faults: YamlFault[],
  { literal = false } = {},
): ((event: string, state: State) => void) | undefined {
  if (!MAY_BE_MISREAD.test(text)) return undefined;

  return (event, state) => {
    if (event !== "close") return;

    // The parser may have gone on over the blank space after the value.
    const { input, position } = state;
    let end = position;
    while (end > 0 && " \t\r\n".includes(input.charAt(end - 1))) end--;
    const passed = input.slice(end, position).split("\n").length - 1;

    const message = flawOf(state, end, literal);
    const line = state.line + 1 - passed;
    if (message && faults.at(-1)?.line !== line) faults.push({ line, message });
  };
}

function flawOf(state: State & { tag?: string }, end: number, literal: boolean): string | undefined {
  const { input, position, result, tag } = state;
  // YAML takes a leading `!` for a tag and drops it, which would turn `! grep …` into its opposite.
  if (tag === "!") return "A value that starts with `!` must be in quotes.";

  const isUnquoted = typeof result === "string" && input.endsWith(result, end);
  if (!isUnquoted) return undefined;

  if (/^[ \t]+#\d/.test(input.slice(end, position + 2)) && /\p{L}/u.test(result)) {
    return "YAML takes ` #` for the start of a comment. Put the value in quotes, or a space after the #.";
  }
  if (/(^|^\w+:)\u00a0/.test(result) || (literal && result.includes("\u00a0"))) return NO_BREAK_SPACE;
  if (literal && /^[“‘„][^“”]*[”’“]$/.test(result))
    return 'Curly quotes are no quotes in YAML. Type " instead.';
  return undefined;
}

const MOST_FAULTS_SHOWN = 100;

/** A line for each of the first faults. More would only bury them. */
export function faultLines<Fault>(faults: Fault[], describe: (fault: Fault) => string): string[] {
  const lines = faults.slice(0, MOST_FAULTS_SHOWN).map((fault) => `  ${describe(fault)}`);
  return faults.length > lines.length ? [...lines, `  And ${faults.length - lines.length} more.`] : lines;
}
