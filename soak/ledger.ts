import { appendFileSync, readFileSync } from "node:fs";

/** One line of the file to which agents and faults append, in the order in which things happened. */
export interface Entry {
  /**
   * Agents say the first four. `harmed` is a fault that may cost an attempt its answer, and so is a disk that takes
   * no writes, from `blocked` until `freed`.
   */
  event: "began" | "repeated" | "wrote" | "answered" | "harmed" | "deleted" | "blocked" | "freed";
  job: string;
  attempt: string;
  folder: string;
}

export const ANY = "*";

export function appendEntry(file: string, { event, job = ANY, folder = ANY }: Partial<Entry>): void {
  appendFileSync(file, `${event} ${job} ${ANY} ${folder}\n`);
}

export function readLedger(file: string): Entry[] {
  const lines = readFileSync(file, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => {
    const [event, job, attempt, ...folder] = line.split(" ");
    return { event, job, attempt, folder: folder.join(" ") } as Entry;
  });
}
