/** Times are parsed, because one typed by hand may lack milliseconds or have an offset. */
export function compareAge(a: { created_at: string }, b: { created_at: string }): number {
  return (Date.parse(a.created_at) || 0) - (Date.parse(b.created_at) || 0);
}

export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
