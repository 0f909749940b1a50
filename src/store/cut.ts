/** At most `length` UTF-16 units, the `ending` included, and never half a character. */
export function cut(text: string, length: number, ending = "…"): string {
  if (text.length <= length) return text;
  return text.slice(0, length - ending.length).replace(/\p{Surrogate}$/u, "") + ending;
}
