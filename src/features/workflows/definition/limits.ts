const KB = 1024;
const MB = 1024 * KB;

export const LIMITS = {
  workflowBytes: 8 * MB,
  /** Keys and values together, counted while the file is read. */
  values: 1_500_000,
  /** Where the search for more faults ends. */
  faults: 10_000,
  stages: 50_000,
  /** All `from` entries together. Aliases can repeat a long list at no cost in the file. */
  sources: 500_000,
  /** One file that `from` names. */
  fileBytes: 2 * MB,
  /** All titles, commands and files, counted once for each stage that gets them. */
  textBytes: 256 * MB,
  /** Linux starts no program with a variable of more than 128 KB, and the same goes for a command. */
  inputBytes: 100 * KB,
  commandBytes: 100 * KB,
};

export function size(bytes: number): string {
  return bytes >= MB ? `${bytes / MB} MB` : `${bytes / KB} KB`;
}
