/**
 * One tool's store, filled with open tasks that are numbered from 1 and titled `Fix bug <number>`.
 * The functions give command lines.
 */
export interface Tracker {
  name: string;
  cwd: string;
  list(): string[];
  view(number: number): string[];
  retitle(number: number, title: string): string[];
  /** `number` is the next free one, which the rivals choose themselves. */
  add(number: number, title: string): string[];
}
