import { changedFiles } from "../../git/changes.ts";
import { mergeBase } from "../../git/repository.ts";
import type { Job, JobResult } from "../records/job-schema.ts";

/** The files that several of these jobs changed side by side. One that built on another overlaps nothing. */
export async function overlapsAmong(
  repository: string,
  jobs: Job[],
): Promise<JobResult<"combine">["overlaps"]> {
  const writers = jobs.flatMap(({ name, result }) =>
    result?.delivery ? [{ name, ...result.delivery }] : [],
  );
  const changed = new Map<string, Set<string>>();
  const pathsOf = async (base: string, commit: string): Promise<Set<string>> => {
    const range = `${base}..${commit}`;
    const paths =
      changed.get(range) ?? new Set((await changedFiles(repository, base, commit)).map(({ path }) => path));
    changed.set(range, paths);
    return paths;
  };

  const authors = new Map<string, Set<string>>();
  for (const [index, one] of writers.entries()) {
    for (const other of writers.slice(index + 1)) {
      const base = await mergeBase(repository, one.commit, other.commit);
      if (base === undefined) continue;

      const theirs = await pathsOf(base, other.commit);
      for (const path of await pathsOf(base, one.commit)) {
        if (theirs.has(path))
          authors.set(path, new Set([...(authors.get(path) ?? []), one.name, other.name]));
      }
    }
  }
  return authors.size > 0 ? [...authors].map(([path, names]) => ({ path, jobs: [...names] })) : undefined;
}
