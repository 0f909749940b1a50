import { Refusal } from "../../base/refusal.ts";
import { findAssignee, findTask, listTasks, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { RevertedCode } from "../../engine/projects/landed-code.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { findOccupant } from "../../engine/workspaces/occupancy.ts";
import { looseWorkIn } from "../../engine/workspaces/writer.ts";
import { mergedInto } from "../../git/merged.ts";
import { trackedTip } from "../../git/remote.ts";
import { branchTip, isAncestor, resolveCommit } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { targetOf } from "../tasks/task-branch.ts";
import type { BacklogOptions } from "./flow/options.ts";
import { leftAlone, type TaskHold } from "./selection.ts";

/** A branch at one moment. */
interface BranchTip {
  branch: string;
  commit: string;
}

/** Says whether a task whose dependencies are finished may begin now. It changes nothing. */
export class Admission {
  private readonly repository: string;
  /** Finding a squashed commit can take hundreds of processes, and a watch asks again and again. */
  private readonly answers = new Map<string, boolean>();
  private readonly reverted: RevertedCode;

  constructor(
    private readonly context: Context,
    private readonly desk: Store,
    private readonly open: OpenProject,
    private readonly options: BacklogOptions,
  ) {
    this.repository = open.project.repository;
    this.reverted = new RevertedCode(desk, this.repository);
  }

  /** Where the task lands. */
  targetOf(task: TaskRow): string {
    return this.options.integration ?? this.ownTarget(task);
  }

  async holdOn(task: TaskRow): Promise<TaskHold | undefined> {
    const hold = leftAlone(task) ?? this.belongsElsewhere(task);
    if (hold) return hold;

    // Planning refuses a target that does not exist.
    const start = await this.startOf(task);
    return start && ((await this.missingCode(task, start)) ?? (await this.seatInUse(task, start)));
  }

  /** A record that cannot be read keeps its own task waiting, and no other. */
  async isFree(task: TaskRow): Promise<boolean> {
    try {
      return !(await this.holdOn(task));
    } catch (error) {
      if (error instanceof Refusal) return false;
      throw error;
    }
  }

  /** The branch that is checked out may have changed since the backlog began. */
  private ownTarget(task: TaskRow): string {
    const { base, flags } = this.options;
    return targetOf(
      { ...this.open, repository: { ...this.open.repository, branch: base } },
      task,
      flags.target,
    );
  }

  private belongsElsewhere(task: TaskRow): TaskHold | undefined {
    const { integration, base } = this.options;
    const target = this.ownTarget(task);
    if (!integration || target === base) return undefined;
    return {
      reason: `It belongs on ${target}, not on ${base}.`,
      hint: `deskmoot run --ready --base ${target} --repo ${task.project}`,
    };
  }

  private async startOf(task: TaskRow): Promise<BranchTip | undefined> {
    const { remote, integration } = this.options;

    // The integration branch is made from the base when its first task begins.
    for (const branch of [...(integration ? [integration] : []), this.ownTarget(task)]) {
      const commit = await (remote
        ? trackedTip(this.repository, { remote, branch })
        : branchTip(this.repository, branch));
      if (commit) return { branch: remote ? `${remote}/${branch}` : branch, commit };
    }
    return undefined;
  }

  private async missingCode(task: TaskRow, start: BranchTip): Promise<TaskHold | undefined> {
    const reverted = await this.reverted.neededBy(task, start);
    if (reverted) return { reason: reverted.message, hint: reverted.hint };

    const ids = new Set(task.depends_on);
    for (const id of ids) {
      const dependency = findTask(this.desk, task.project, id);
      const code = dependency && (await this.codeOf(dependency));
      // One without code of its own may stand for others that have some.
      if (!code) for (const further of dependency?.depends_on ?? []) ids.add(further);
      if (!code || (await this.holds(start.commit, code.commit))) continue;

      const isGone = code.branch === start.branch || !(await branchTip(this.repository, code.branch));
      const remedy = `Merge ${isGone ? code.commit : code.branch} into ${start.branch}`;
      const isTarget = !isGone && dependency?.landed;
      const there = isTarget
        ? `\nor go on there: deskmoot run --ready --merge --base ${code.branch} --repo ${task.project}`
        : "";
      return {
        reason: `${start.branch} lacks the code of ${id}, which ${dependency?.landed ? "landed" : "is done"} on ${code.branch}.`,
        hint: `${remedy}, or go without it: deskmoot run --task ${taskName(task)}${there}`,
      };
    }
    return undefined;
  }

  private async codeOf(task: TaskRow): Promise<BranchTip | undefined> {
    if (task.landed) return { branch: task.landed.target, commit: task.landed.commit };

    const branch = task.status === "done" ? findAssignee(this.desk, task)?.branch : undefined;
    const commit = branch && (await branchTip(this.repository, branch));
    return branch && commit ? { branch, commit } : undefined;
  }

  private async seatInUse(task: TaskRow, start: BranchTip): Promise<TaskHold | undefined> {
    const seat = findAssignee(this.desk, task);
    if (!seat) return undefined;

    const { address, branch, worktree } = seat;
    const inHand = (reason: string): TaskHold => ({ reason, hint: `deskmoot run --task ${taskName(task)}` });
    const other = listTasks(this.desk, task.project).rows.find(
      ({ assignee, status, discarded }) =>
        assignee === address && !discarded && (status === "in_progress" || status === "review"),
    );
    if (other) return { reason: `Its seat ${address} has ${other.id} in hand.` };

    const agent = await findOccupant(this.context, this.desk, seat);
    if (agent) return { reason: `${agent} is at work for ${address}.` };
    if ((await looseWorkIn(this.repository, worktree)).length > 0) {
      return inHand(`Somebody has uncommitted work in ${worktree}.`);
    }

    // A branch that is merely behind is moved up when the task begins.
    const tip = await branchTip(this.repository, branch);
    if (!tip || (await isAncestor(this.repository, tip, start.commit))) return undefined;
    if (!(await this.holds(start.commit, tip))) return inHand(`Somebody has begun work on ${branch}.`);
    return this.missingCode(task, { branch, commit: tip });
  }

  /** As commits, or as the same changes after a squash or a rebase. */
  private async holds(tip: string, commit: string): Promise<boolean> {
    if (!(await resolveCommit(this.repository, commit))) return false;

    const question = `${tip} ${commit}`;
    const answer =
      this.answers.get(question) ?? (await mergedInto(this.repository, commit, [tip])) !== undefined;
    this.answers.set(question, answer);
    return answer;
  }
}
