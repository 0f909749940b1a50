/** How the text indents what is nested, as options for the `yaml` package. */
export function indentationOf(text: string): { indent: number; indentSeq: boolean } {
  const indent = /^[^\s#-].*:\n( {2,8})\S/m.exec(text)?.[1]?.length ?? 2;
  return { indent, indentSeq: !/^- /m.test(text) };
}

/** Puts back each line of `original` that printing it again only spaced differently, such as `[a, b]`. */
export function withSpacingOf(original: string, printed: string): string {
  const lines = original.split("\n");
  const unchanged = new Set(lines);
  const spellings = new Map(lines.map((line) => [unspaced(line), line]));

  return printed
    .split("\n")
    .map((line) => (unchanged.has(line) ? line : (spellings.get(unspaced(line)) ?? line)))
    .join("\n");
}

function unspaced(line: string): string {
  return `${line.search(/\S/)} ${line.replace(/[ \t]/g, "")}`;
}
