import { isAbsolute } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { PathMap } from "../../desk/projects/local-paths.ts";
import { readProject } from "../../desk/projects/project.ts";
import { findSeat } from "../../desk/seats/seat.ts";
import { findTask } from "../../desk/tasks/task.ts";
import { branchTip, isAncestor, resolveCommit } from "../../git/repository.ts";
import { machineId } from "../../store/machine.ts";
import type { Store } from "../../store/store.ts";
import { isAway, isGone } from "../projects/clones.ts";
import { foundAround, type OpenProject, openKnownProject } from "../projects/projects.ts";
import { findChildRun, readJobs, updateJob } from "../records/job.ts";
import type { Job, JobRecord } from "../records/job-schema.ts";
import { isForeign, type Run, updateRun } from "../records/run.ts";

const PATH_FIELDS = new Set(["repository", "checkout", "worktrees", "worktree"]);

type Move = (path: string) => string;

/**
 * Makes a run of a machine that is gone this one's, with this one's paths. Its own record changes last, so
 * that a kill leaves it to be taken over again.
 */
export async function takeOverRun(
  desk: Store,
  run: Run,
  env: NodeJS.ProcessEnv,
  { needsWork = true } = {},
): Promise<Run> {
  if (!isForeign(desk, run)) return run;

  const project = run.site && run.project ? readProject(desk, run.project) : undefined;
  const open = project && (await openKnownProject(desk, project, env));
  if (open && needsWork) await requireWorkOf(desk, run, open.project);

  const machine = machineId(desk);
  const move = open ? moveFor(desk, run, open.project) : (path: string) => path;
  for (const { id } of readJobs(desk, run.id)) {
    const child = findChildRun(desk, id);
    if (child && child.end?.outcome !== "merged") await takeOverRun(desk, child, env, { needsWork });
    updateJob(desk, id, (job) => movedJob(job, move, machine));
  }

  return updateRun(desk, run.id, (current) => ({ ...movedRun(current, move), machine }));
}

/** Gives a run of this machine the paths of its repository, if that was moved. Its own record changes last. */
export async function followMovedRepository(
  desk: Store,
  run: Run,
  caller: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<Run> {
  const { site } = run;
  if (!site || !run.project || !isGone(site.repository)) return run;
  const project = await foundAround(desk, readProject(desk, run.project), caller);
  if (isAway(project)) return run;

  const move = moveFor(desk, run, (await openKnownProject(desk, project, caller.env)).project);
  for (const { id } of readJobs(desk, run.id)) {
    const child = findChildRun(desk, id);
    if (child) await followMovedRepository(desk, child, caller);
    updateJob(desk, id, (job) => ({ ...job, place: withMovedPaths(job.place, move) }));
  }
  return updateRun(desk, run.id, (current) => movedRun(current, move));
}

function moveFor(desk: Store, { site, task }: Run, here: OpenProject["project"]): Move {
  const assignee = task && findTask(desk, here.project, task)?.assignee;
  const seat = assignee ? findSeat(desk, assignee) : undefined;
  const map = new PathMap({ repository: site?.repository, worktree_root: site?.worktrees }, here);
  const own = new Set([here.repository, here.worktree_root, seat?.worktree]);

  return (path) => {
    if (own.has(path) || path.startsWith(`${here.worktree_root}/`)) return path;
    if (path === site?.checkout) return here.repository;

    const isStray = ![site?.repository, site?.worktrees].some((folder) => folder && isWithin(folder, path));
    return isStray && seat ? seat.worktree : map.here(path);
  };
}

function movedRun(run: Run, move: Move): Run {
  return { ...run, site: withMovedPaths(run.site, move), options: withMovedPaths(run.options, move) };
}

/** A worker's claim becomes that of a dead local one, which puts the job back on the board. */
function movedJob(job: Job, move: Move, machine: string): JobRecord {
  const claimed = job.state === "running" && job.claimed?.machine ? { ...job.claimed, machine } : job.claimed;
  return { ...job, claimed, place: withMovedPaths(job.place, move) };
}

function withMovedPaths<Value>(value: Value, move: Move): Value {
  if (value === undefined) return value;
  return JSON.parse(JSON.stringify(value), (field, each) =>
    PATH_FIELDS.has(field) && typeof each === "string" && isAbsolute(each) ? move(each) : each,
  );
}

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
