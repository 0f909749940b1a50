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
