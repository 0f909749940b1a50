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

export interface Filling {
  count: number;
  /** Every tenth task depends on the one before it. */
  linked?: boolean;
}

export function dependsOnPrevious({ linked }: Filling, index: number): boolean {
  return linked === true && index % 10 === 9;
}

export function folderName(tool: string, { count, linked }: Filling): string {
  return `${tool}-${count}${linked ? "-linked" : ""}`;
}
