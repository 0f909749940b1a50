import type { Query } from "./query.ts";

/** Each file's queries answer `/api/<file>/<export>`. A file is loaded when it is first asked. */
const FILES = {
  attention: () => import("./attention.ts"),
  decisions: () => import("./decisions.ts"),
  galaxy: () => import("./galaxy.ts"),
  workflows: () => import("./workflows.ts"),
  tasks: () => import("./tasks.ts"),
  jobs: () => import("./jobs.ts"),
  seats: () => import("./seats.ts"),
  threads: () => import("./threads.ts"),
  figures: () => import("./figures.ts"),
  fleet: () => import("./fleet.ts"),
  surroundings: () => import("./surroundings.ts"),
};

export async function findQuery(file: string, name: string): Promise<Query | undefined> {
  if (!Object.hasOwn(FILES, file)) return undefined;

  const exported: Record<string, unknown> = await FILES[file as keyof typeof FILES]();
  const query = exported[name] as Partial<Query> | undefined;
  return query?.answer ? (query as Query) : undefined;
}
