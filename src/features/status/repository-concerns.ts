import { groupBy } from "../../base/collections.ts";
import { Refusal } from "../../base/refusal.ts";
import { shellWord } from "../../base/shell-word.ts";
import { firstFew, plural } from "../../base/wording.ts";
import type { Obstacle } from "../../desk/gate/obstacle.ts";
import { readProject } from "../../desk/projects/project.ts";
import { isLive, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { RevertedCode } from "../../engine/projects/landed-code.ts";
import { type OpenProject, openKnownProject } from "../../engine/projects/projects.ts";
import { readRun } from "../../engine/records/run.ts";
import { mergedInto } from "../../git/merged.ts";
import { trackedTip } from "../../git/remote.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { BACKLOG_FLOW, backlogOptions } from "../backlog/flow/options.ts";
import { targetOf } from "../tasks/task-branch.ts";
import { type Concern, mostPressingFirst } from "./attention.ts";
import type { Overview } from "./overview.ts";
import { readWorkload, type Workload } from "./workload.ts";

const INTEGRATION = /^integration[/-]/;
/** What says less of a task than that it lacks the code of a dependency. */
const GIVES_WAY: Concern["kind"][] = ["unassigned", "seat-unverified"];

type Lists = Pick<Overview, "attention" | "running"> & Partial<Pick<Overview, "ready" | "in_flight">>;

interface Scope {
  desk: Store;
  work: Workload;
  open: OpenProject;
  env: NodeJS.ProcessEnv;
}

/** Adds what only the repositories can say. Git is asked about no project whose records give no cause. */
export async function withRepositoryConcerns<Status extends Lists>(
  desk: Store,
  work: Workload,
  status: Status,
  env: NodeJS.ProcessEnv,
): Promise<Status> {
  const ready = new Map(status.attention.filter(({ kind }) => kind === "ready").map((c) => [c.subject, c]));
  const busy = [...status.running, ...status.attention.filter(({ kind }) => !GIVES_WAY.includes(kind))];
  const taken = new Set(busy.map(({ subject }) => subject));

  const isReady = (task: TaskRow): boolean => ready.has(taskName(task));
  const mayLackCode = (task: TaskRow): boolean =>
    isLive(task) && Boolean(task.depends_on?.length) && !taken.has(taskName(task));
  const isIntegrated = ({ landed }: TaskRow): boolean => INTEGRATION.test(landed?.target ?? "");
  const asked = work.tasks.filter((task) => isReady(task) || mayLackCode(task) || isIntegrated(task));

  const found: Concern[] = [];
  for (const [project, tasks] of groupBy(asked, (task) => task.project)) {
    const open = await ifReadable(() => openKnownProject(desk, readProject(desk, project), env));
    if (!open) continue;

    const scope = { desk, work, open, env };
    const code = new RevertedCode(desk, open.project.repository);
    const tips = new Map<string, Promise<string | undefined>>();
    const branches = groupBy(tasks.filter(isIntegrated), ({ landed }) => landed?.target ?? "");
    const questions = [
      ...tasks.filter(isReady).map((task) => () => shutGate(scope, task, ready.get(taskName(task)))),
      ...tasks.filter(mayLackCode).map((task) => () => revertedDependency(scope, task, code, tips)),
      ...[...branches].map(
        ([branch, landed]) =>
          () =>
            unmergedBranch(scope, branch, landed),
      ),
    ];
    for (const ask of questions) {
      const concern = await ifReadable(ask);
      if (concern) found.push(concern);
    }
  }

  const replaced = new Set(found.map(({ subject }) => subject));
  const isCalm = (task: Pick<TaskRow, "project" | "id">): boolean => !replaced.has(taskName(task));
  return {
    ...status,
    attention: mostPressingFirst([
      ...status.attention.filter(({ subject }) => !replaced.has(subject)),
      ...found,
    ]),
    ...(status.ready && { ready: status.ready.filter(isCalm) }),
    ...(status.in_flight && { in_flight: status.in_flight.filter(isCalm) }),
  };
}

/** A repository that is not on this machine, or a broken record, must not keep the rest from being shown. */
async function ifReadable<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** A run's word that its task is ready is as old as that run. */
async function shutGate(
  scope: Scope,
  task: TaskRow,
  ready: Concern | undefined,
): Promise<Concern | undefined> {
  const obstacle = await firstObstacle(scope, task, ready?.next);
  return ready && obstacle && { ...ready, kind: "shut", reason: obstacle.message, next: obstacle.hint };
}

/** What has shut the gate of a ready task, whose run ended with the command `next`. */
export function obstacleToLanding(
  desk: Store,
  task: TaskRow,
  next: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Obstacle | undefined> {
  return ifReadable(async () => {
    const open = await openKnownProject(desk, readProject(desk, task.project), env);
    return firstObstacle({ desk, open, env }, task, next);
  });
}

async function firstObstacle(
  { desk, open, env }: Omit<Scope, "work">,
  task: TaskRow,
  next: string | undefined,
): Promise<Obstacle | undefined> {
  const { readGate } = await import("../landing/read-gate.ts");
  const { missing } = await readGate(desk, open, { task, planned: {}, asker: null, pull: null }, env);
  // The run may have asked for a person's word already.
  return missing.find(({ hint }) => hint !== next);
}

async function revertedDependency(
  { open }: Scope,
  task: TaskRow,
  code: RevertedCode,
  tips: Map<string, Promise<string | undefined>>,
): Promise<Concern | undefined> {
  const { repository, land, remote = "origin" } = open.project;
  const branch = targetOf(open, task, undefined);
  const asPull = (task.run?.land ?? land) === "pr";
  const key = `${asPull} ${branch}`;
  if (!tips.has(key))
    tips.set(key, asPull ? trackedTip(repository, { remote, branch }) : branchTip(repository, branch));

  const commit = await tips.get(key);
  const obstacle = commit ? await code.neededBy(task, { branch, commit }) : undefined;
  if (!obstacle) return undefined;
  const { message: reason, hint: next } = obstacle;
  return { kind: "waiting", subject: taskName(task), title: task.title, run: null, reason, next };
}

/** Its tasks are done, yet their work is not where the user has it until the branch is merged or deleted. */
async function unmergedBranch(
  { desk, work, open }: Scope,
  branch: string,
  tasks: TaskRow[],
): Promise<Concern | undefined> {
  const { project, repository, remote = "origin", roles } = open.project;
  const tip = await branchTip(repository, branch);
  if (!tip) return undefined;

  const backlog = work.runs.find(
    ({ run }) => run.flow === BACKLOG_FLOW && run.project === project && branch.endsWith(run.id.slice(-6)),
  )?.run;
  const bases = [
    backlog && backlogOptions(readRun(desk, backlog.id)).base,
    roles?.main?.branch,
    open.repository.branch,
  ];

  for (const base of bases) {
    const local = base && base !== branch ? await branchTip(repository, base) : undefined;
    if (!base || !local) continue;

    const fetched = await trackedTip(repository, { remote, branch: base });
    if (await mergedInto(repository, tip, fetched ? [local, fetched] : [local])) return undefined;
    return {
      kind: "unmerged",
      subject: branch,
      title: `${plural(tasks.length, "task")} of ${project}`,
      run: backlog?.id ?? null,
      reason: `${firstFew(tasks.map(({ id }) => id))} landed here, and ${base} does not have all of it yet.`,
      next: `git -C ${shellWord(repository)} switch ${shellWord(base)} && git -C ${shellWord(repository)} merge ${shellWord(branch)}`,
    };
  }
  return undefined;
}

/** The same for a view of some tasks alone. */
export async function withConcernsOf<Status extends Lists>(
  desk: Store,
  tasks: Pick<TaskRow, "project" | "id">[],
  status: Status,
  env: NodeJS.ProcessEnv,
): Promise<Status> {
  const projects = new Set(tasks.map(({ project }) => project));
  const work = readWorkload(desk, projects.size === 1 ? tasks[0]?.project : undefined);
  const rows = tasks.flatMap((task) => work.taskOf(taskName(task)) ?? []);
  return withRepositoryConcerns(desk, { ...work, tasks: rows }, status, env);
}
