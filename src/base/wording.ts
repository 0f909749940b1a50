/** At most `length` UTF-16 units, the `ending` included, and never half a character. */
export function cut(text: string, length: number, ending = "…"): string {
  if (text.length <= length) return text;
  return text.slice(0, length - ending.length).replace(/\p{Surrogate}$/u, "") + ending;
}

/** The start of a list, for a message: `a, b, c and 7 more`. */
export function firstFew(items: string[], most = 5): string {
  const rest = items.length > most ? ` and ${items.length - most} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

/** A commit's id as messages show it. */
export function short(commit: string): string {
  return commit.slice(0, 7);
}

/** `1 task`, `3 tasks`. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** `say`, which passes over a text that it has been given before. */
export function onceEach(say: (text: string) => void): (text: string) => void {
  const said = new Set<string>();
  return (text) => {
    if (!said.has(text)) say(text);
    said.add(text);
  };
}
