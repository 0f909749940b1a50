import { existsSync, rmSync } from "node:fs";
import * as v from "valibot";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { isIntact, isUnfinished, isVacant, registrationAt } from "../../git/registrations.ts";
import { branchTip } from "../../git/repository.ts";
import { readStatus } from "../../git/status.ts";
import { deleteBranch, ensureBranchWorktree, removeWorktree } from "../../git/worktrees.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import {
  planSeat,
  requireFreeAddress,
  type SpawnRequest,
  seatExists,
  withSpawnLock,
} from "../coordination/spawn.ts";
import type { Project } from "../projects/project.ts";
import { assignTask } from "../tasks/rules.ts";
import { readTask, type Task, updateTask } from "../tasks/task.ts";
import { cleanCoordinatorHead, type GovernedBase, requireRepository, requireUnmoved } from "./lineage.ts";
import { hasDefaultRole } from "./roles.ts";
import { createSeat, findSeat, type Seat } from "./seat.ts";

/** Noted before Git makes anything, so that a repeat can tell what a killed spawn left from anyone's work. */
const IntentSchema = v.object({ commit: v.string() });
const INTENT: RecordKind<v.InferOutput<typeof IntentSchema>> = { noun: "spawn", schema: IntentSchema };

/** Makes a fresh driver at the exact head of the task's coordinator, and assigns the task to it. */
export async function spawnForTask(
  desk: Store,
  project: Project,
  request: SpawnRequest,
  id: string,
): Promise<{ seat: Seat; base: GovernedBase }> {
  requireCanonicalDriver(project, request);
  const repository = requireRepository(project);
  const seat = await planSeat(desk, project, request);
  const intentFile = `.deskmoot/spawns/${digest([seat.address, id, seat.worktree].join("\n"), 24)}.yaml`;
  const forgetIntent = (): void => rmSync(desk.path(intentFile), { force: true });

  return withSpawnLock(desk, project, async () => {
    const task = readTask(desk, project.project, id);
    const killed = desk.find(INTENT, intentFile);
    if (killed && task.assignee === seat.address && task.governed_base) {
      forgetIntent();
      return { seat, base: task.governed_base };
    }

    const isRecorded = killed !== undefined && isStillAsPlanned(desk, seat);
    if (!isRecorded) requireFreeAddress(desk, seat.address);
    assignTask(task, task.coordinator, seat.address);
    const base = await cleanCoordinatorHead(desk, project.project, task.coordinator);

    if (killed) await removeIfUntouched(repository, seat, killed.commit);
    await requireFreshPlace(repository, seat);
    desk.update(INTENT, intentFile, () => ({ commit: base.commit }));

    try {
      await ensureBranchWorktree(repository, {
        path: seat.worktree,
        branch: seat.branch,
        startAt: base.commit,
      });
      await requireUnmoved(repository, base);
      updateTask(desk, project.project, id, (current): Task => {
        const assigned = assignTask(current, base.coordinator, seat.address);
        if (!isRecorded && !createSeat(desk, seat)) throw seatExists(seat.address);
        return { ...assigned, governed_base: base };
      });
    } catch (error) {
      if (!findSeat(desk, seat.address)) {
        await removeIfUntouched(repository, seat, base.commit);
        forgetIntent();
      }
      throw error;
    }

    forgetIntent();
    return { seat, base };
  });
}

function requireCanonicalDriver(project: Project, { role, worktree, branch }: SpawnRequest): void {
  if (role !== "driver") {
    throw new Refusal("not-a-driver", `--task makes a driver, not a ${role}.`, {
      hint: `deskmoot spawn ${project.project} driver <name> --task <task>`,
    });
  }
  if (worktree !== undefined || branch !== undefined) {
    throw new Refusal("derived-placement", "--task derives the worktree and the branch itself.", {
      hint: "Leave out --worktree and --branch.",
    });
  }
  if (!hasDefaultRole(project, "driver")) {
    throw new Refusal(
      "bad-role",
      `--task needs the default driver role, which ${project.project} has changed.`,
      {
        hint: "Spawn the driver without --task, then use deskmoot task assign.",
      },
    );
  }
}

function isStillAsPlanned(desk: Store, planned: Seat): boolean {
  const seat = findSeat(desk, planned.address);
  return seat?.worktree === planned.worktree && seat.branch === planned.branch && !seat.retired;
}

async function requireFreshPlace(repository: string, { worktree, branch }: Seat): Promise<void> {
  const hint = "Choose another name: a governed driver never reuses history.";
  if (existsSync(worktree) || (await registrationAt(repository, worktree))) {
    throw new Refusal("exists", `The worktree ${worktree} exists already.`, { hint });
  }
  if (await branchTip(repository, branch)) {
    throw new Refusal("exists", `The branch ${branch} exists already.`, { hint });
  }
}

/** Takes back the worktree and branch made at `commit`, unless anyone has worked in them. */
async function removeIfUntouched(repository: string, seat: Seat, commit: string): Promise<void> {
  // The lock waits for a Git that outlived the spawn which started it.
  if (!(await withRepositoryLock(repository, () => isUntouched(repository, seat, commit)))) return;

  await removeWorktree(repository, seat.worktree);
  if (existsSync(seat.worktree) && isVacant(seat.worktree)) rmSync(seat.worktree, { recursive: true });
  await deleteBranch(repository, seat.branch);
}

async function isUntouched(repository: string, { worktree, branch }: Seat, commit: string): Promise<boolean> {
  if (((await branchTip(repository, branch)) ?? commit) !== commit) return false;
  if (isVacant(worktree)) return true;

  const registration = await registrationAt(repository, worktree);
  if (!registration) return false;
  if (isUnfinished(registration)) return true;
  if (!isIntact(registration)) return false;

  const { head, loose } = await readStatus(worktree);
  return head === commit && loose.length === 0;
}
