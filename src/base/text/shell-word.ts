/** A name from a record, as one word of a command that will be pasted into a shell. */
export function word(name: string): string {
  return /^[\w@./:+-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
}

export function commandLine(...words: string[]): string {
  return words.map(word).join(" ");
}
