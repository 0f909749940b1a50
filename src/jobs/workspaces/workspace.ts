import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { beginMerge } from "../../git/merge.ts";
import { ensureDetachedWorktree, removeWorktree } from "../../git/worktrees.ts";
import type { Lock } from "../../store/lock.ts";
import { jobFolder } from "../job.ts";
import type { BranchPlace, JobResult } from "../job-schema.ts";
import { requireSite } from "../root.ts";
import type { Work } from "../work.ts";
import { measureBranch } from "./delivery.ts";
import { commitLoose, leaseWorktree, prepareWorktree } from "./writer.ts";

/** Where an agent works. */
export interface Workspace {
  cwd: string;
  /** Locks that the agent must hold for as long as it lives. */
  holds: Lock[];
  /** Called before every attempt, since a folder can be deleted between two. */
  prepare(): Promise<void>;
  /** Secures what the agent left there. */
  collect(): Promise<Pick<JobResult, "delivery">>;
  close(): Promise<void>;
}

export async function openWorkspace(work: Work): Promise<Workspace> {
  const { place } = work.job;
  if (place?.kind === "branch") return writersWorkspace(work, place);
  if (place?.kind === "commit") return readersWorkspace(work, place.commit);

  const cwd = jobFolder(work.desk, `${work.job.id}.folder`);
  const prepare = async (): Promise<void> => void mkdirSync(cwd, { recursive: true });
  return { cwd, holds: [], prepare, collect: async () => ({}), close: async () => {} };
}

async function writersWorkspace(work: Work, place: BranchPlace): Promise<Workspace> {
  const { repository } = requireSite(work.root);
  const lease = await leaseWorktree(work.desk, place.worktree, work.signal);

  return {
    cwd: place.worktree,
    holds: [lease],
    async prepare() {
      await prepareWorktree(work, place, lease);
      if (place.merge) await beginMerge(place.worktree, place.merge);
    },
    async collect() {
      work.activity("committing");
      if (!existsSync(place.worktree)) {
        work.notice(`The worktree ${place.worktree} was deleted, and any uncommitted work with it.`);
        await prepareWorktree(work, place, lease);
      }
      const refusal = await commitLoose(work, place);
      return { delivery: { ...(await measureBranch(repository, place)), refusal } };
    },
    close: async () => lease.release(),
  };
}

function readersWorkspace(work: Work, commit: string): Workspace {
  const site = requireSite(work.root);
  const path = join(site.worktrees, `.review-${work.job.id}`);
  return {
    cwd: path,
    holds: [],
    prepare: async () => void (await ensureDetachedWorktree(site.repository, { path, commit })),
    collect: async () => ({}),
    close: () => removeWorktree(site.repository, path),
  };
}
