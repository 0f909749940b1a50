import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { changedFiles } from "../../git/changes.ts";
import { gitLine } from "../../git/git.ts";
import { buildMerge } from "../../git/merge.ts";
import { mergeBase } from "../../git/repository.ts";
import type { Job } from "../records/job-schema.ts";

const NAMED_FILES = 20;

interface Source {
  name: string;
  commit: string;
}

/** One commit that holds the code of all these jobs, if any has code. No branch and no checkout changes. */
export async function mergeCodeOf(repository: string, jobs: Job[]): Promise<string | undefined> {
  const [first, ...others] = await independent(repository, sourcesOf(jobs));
  if (!first) return undefined;

  let onto = first.commit;
  for (const [index, source] of others.entries()) {
    const message = `Merge the code of ${source.name}`;
    const merge = await buildMerge(repository, { onto, head: source.commit, message });
    if ("conflicts" in merge) {
      throw await conflict(repository, [first, ...others.slice(0, index)], source, merge.conflicts);
    }
    onto = merge.commit;
  }
  return onto;
}

/** Each commit once, under the name of the job that wrote it rather than one that passed it on. */
function sourcesOf(jobs: Job[]): Source[] {
  const sources = new Map<string, Source>();
  for (const { name, place, result } of jobs) {
    const commit = result?.commit;
    const wrote = result?.delivery && !(place?.kind === "branch" && place.start === commit);
    if (commit && (wrote || !sources.has(commit))) sources.set(commit, { name, commit });
  }
  return [...sources.values()];
}

/** Leaves out those that another already contains. */
async function independent(repository: string, sources: Source[]): Promise<Source[]> {
  if (sources.length < 2) return sources;
  const args = ["merge-base", "--independent", "--end-of-options", ...sources.map(({ commit }) => commit)];
  const tips = new Set((await gitLine(repository, args)).split("\n"));
  return sources.filter(({ commit }) => tips.has(commit));
}

async function conflict(
  repository: string,
  merged: Source[],
  next: Source,
  files: string[],
): Promise<Refusal> {
  const conflicted = new Set(files);
  const rivals: Source[] = [];
  for (const source of merged) {
    const base = await mergeBase(repository, source.commit, next.commit);
    const changes = base === undefined ? [] : await changedFiles(repository, base, source.commit);
    if (changes.some(({ path }) => conflicted.has(path))) rivals.push(source);
  }

  // Git may report a path that neither side has, as when a file and a folder want one name.
  const names = [...(rivals.length > 0 ? rivals : merged), next].map(({ name }) => name);
  const where = files.length > 0 ? ` in ${firstFew(files, NAMED_FILES)}` : "";
  return new Refusal(
    "conflict",
    `The code of ${new Intl.ListFormat("en").format(names)} conflicts${where}.`,
    {
      hint: "Have one of them start from the other, or keep them to different files.",
    },
  );
}
