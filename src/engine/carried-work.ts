import { commandLine } from "../base/shell-word.ts";
import { Refusal } from "../base/refusal.ts";
import { branchTip, isAncestor, resolveCommit } from "../git/repository.ts";
import type { Store } from "../store/store.ts";
import type { OpenProject } from "./projects/projects.ts";
import { readJobs } from "./records/job.ts";
import type { Run } from "./records/run.ts";

/** Refuses to go on with another machine's run while the commits that it made are missing here. */
export async function requireWorkOf(
  desk: Store,
  run: Run,
  { repository, remote = "origin" }: OpenProject["project"],
): Promise<void> {
  for (const [branch, commits] of commitsByBranch(desk, run)) {
    const last = commits.at(-1) ?? "";
    const tip = await branchTip(repository, branch);
    const isKnown = (await resolveCommit(repository, last)) !== undefined;
    // A workflow deletes the branches that it has combined.
    if (tip === last || (!tip && isKnown && !run.task)) continue;

    // A tip that the run never saw is somebody's later work, such as a rebase.
    const isBehind = !tip || commits.includes(tip) || (isKnown && (await isAncestor(repository, tip, last)));
    if (!isBehind) continue;

    const state = tip ? "lacks its latest commits" : "is not here";
    const fetch = `git fetch ${commandLine(remote, `${branch}:${branch}`)}`;
    throw new Refusal(
      "branch-elsewhere",
      `Run ${run.id} worked on another machine, and ${branch} ${state}.`,
      {
        hint: `Push it there, then: ${fetch}. To do without that work: deskmoot job cancel ${run.id} --take-over`,
      },
    );
  }
}

/** Oldest first. */
function commitsByBranch(desk: Store, run: Run): Map<string, string[]> {
  const jobs = readJobs(desk, run.id).sort((a, b) => (a.ended_at ?? "").localeCompare(b.ended_at ?? ""));
  const commits = new Map<string, string[]>();
  for (const { place, result, superseded } of jobs) {
    const commit = result?.delivery?.commit;
    if (superseded || place?.kind !== "branch" || !commit || commit === place.start) continue;
    commits.set(place.branch, [...(commits.get(place.branch) ?? [place.start]), commit]);
  }
  return commits;
}
