import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { randomHex } from "../../../base/names.ts";
import { dataFolder } from "../../../desk/locate.ts";
import { PORTFOLIO_FILE } from "../../../desk/portfolio.ts";
import { OLD_SETTINGS_FILE, SETTINGS_FILE } from "../../../desk/settings.ts";
import { processFolders } from "../../../engine/runs/control.ts";
import { deleteBranch, removeWorktree } from "../../../git/worktrees.ts";
import { endProcess } from "../../../process/follow.ts";
import { namesIn, readIfThere, removeTree } from "../../../store/files.ts";
import { type Lock, tryLock } from "../../../store/lock.ts";
import { Store } from "../../../store/store.ts";
import { markThrowaway, writeWhole } from "../../../store/write.ts";

const FROM_THE_OWNER = [SETTINGS_FILE, OLD_SETTINGS_FILE, PORTFOLIO_FILE];

/** The clone that a delivery makes worktrees in, and branches too if it writes. */
interface Traces {
  repository: string;
  /** Its job, and the commit that the branch began at. */
  writer?: { job: string; head: string };
}

/**
 * All that one delivery has on this machine: a Desk, worktrees and two branches, none of which a payload names.
 * Its lock is held while its worker lives, so any other worker can tell what a crash has left.
 */
export class Scratch {
  readonly desk: Store;
  readonly worktrees: string;
  /** That of a writer. */
  readonly worktree: string;
  readonly branch: string;
  readonly target: string;
  private readonly folder: string;
  private readonly note: string;
  private readonly unmark: () => void;

  private constructor(
    parent: string,
    readonly id: string,
    private readonly lock: Lock,
  ) {
    this.folder = join(parent, id);
    this.desk = new Store(join(this.folder, "desk"));
    this.unmark = markThrowaway(this.desk.root);
    this.worktrees = join(this.folder, "worktrees");
    this.worktree = join(this.worktrees, "work");
    this.note = join(this.folder, "traces.json");
    this.branch = `deskmoot-fleet/${id}/work`;
    this.target = `deskmoot-fleet/${id}/target`;
  }

  static open(env: NodeJS.ProcessEnv): Scratch {
    return Scratch.take(env, randomHex(16)) ?? Scratch.open(env);
  }

  /** Those whose worker has died. The caller must clear each. */
  static abandoned(env: NodeJS.ProcessEnv): Scratch[] {
    const ids = namesIn(deliveriesFolder(env)).flatMap((name) => /^(\w+)\.lock$/.exec(name)?.[1] ?? []);
    return ids.flatMap((id) => Scratch.take(env, id) ?? []);
  }

  private static take(env: NodeJS.ProcessEnv, id: string): Scratch | undefined {
    const parent = deliveriesFolder(env);
    const lock = tryLock(join(parent, `${id}.lock`));
    return lock && new Scratch(parent, id, lock);
  }

  /** Gives it the owner's agents and limits, and notes what it may leave behind. */
  prepare(owner: Store, traces: Traces | undefined): void {
    mkdirSync(this.desk.root, { recursive: true, mode: 0o700 });
    if (traces) writeWhole(this.note, JSON.stringify(traces));

    for (const name of FROM_THE_OWNER.filter((each) => existsSync(owner.path(each)))) {
      cpSync(owner.path(name), this.desk.path(name), { recursive: true, dereference: true });
    }
  }

  traces(): Traces | undefined {
    const note = readIfThere(this.note);
    return note === undefined ? undefined : JSON.parse(note);
  }

  async endProcesses(): Promise<void> {
    const folders = namesIn(this.desk.local("attempts")).flatMap((job) =>
      job.endsWith(".folder") ? [] : processFolders(this.desk, job),
    );
    await Promise.all(folders.map(endProcess));
  }

  /** Ends its processes, lets `rescue` take what it wants, and removes it. If that fails, it counts as abandoned. */
  async clear(rescue?: () => Promise<void>): Promise<void> {
    try {
      await this.endProcesses();
      await rescue?.();
      await this.leaveRepository();
      await removeTree(this.folder);
      rmSync(`${this.folder}.lock`, { force: true });
    } finally {
      this.unmark();
      this.lock.release();
    }
  }

  private async leaveRepository(): Promise<void> {
    const { repository, writer } = this.traces() ?? {};
    if (!repository || !existsSync(repository)) return;

    for (const name of namesIn(this.worktrees)) await removeWorktree(repository, join(this.worktrees, name));
    if (writer) await deleteBranch(repository, this.branch, this.target);
  }
}

function deliveriesFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "deliveries");
}
