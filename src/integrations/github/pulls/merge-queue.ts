import type { Outcome } from "../../../engine/work.ts";
import { isAncestor } from "../../../git/repository.ts";
import type { Pull, QueueState } from "../api/types.ts";
import { describeFailures } from "./evidence.ts";
import { fetchBase, type PullJob, type Wait } from "./pull-job.ts";

/** The timeline can lag behind the queue. */
const MOST_LOOKS_WITHOUT_TRACE = 4;

/** One stay of a pull request in GitHub's merge queue. What the queue has dropped is not put back unasked. */
export class QueueEntry {
  /** Set once it is in the queue, with the removal that was the last before that. */
  private entered: { after: string | undefined } | undefined;
  private looksWithoutTrace = 0;

  constructor(private readonly job: PullJob) {}

  stay(pull: Pull, queue: QueueState | undefined): Wait {
    this.entered ??= { after: queue?.removal?.id };
    const message = `Pull request #${pull.number} waits in GitHub's merge queue.`;
    return { wait: { code: "pull-queued", message, hint: pull.url } };
  }

  forget(): void {
    this.entered = undefined;
  }

  /** For a pull request that is not in the queue. Undefined if it has yet to enter. */
  async ending(pull: Pull, queue: QueueState): Promise<Outcome<"merge-pull"> | Wait | undefined> {
    const { removal } = queue;
    // After a kill, only the time shows that a removal is this job's.
    const isNew = this.entered
      ? removal?.id !== this.entered.after
      : Date.parse(removal?.at ?? "") > Date.parse(this.job.work.job.created_at);

    if (removal && isNew) {
      // A merge is a removal too, and the next look finishes it.
      const { state } = await this.job.github.getPull(pull.number, { settle: false });
      const isMerged = state === "merged" || /^merged?$/i.test(removal.reason);
      return isMerged ? this.stay(pull, { ...queue, removal: undefined }) : this.dropped(pull, removal);
    }
    if (!this.entered) return undefined;
    return ++this.looksWithoutTrace > MOST_LOOKS_WITHOUT_TRACE ? this.dropped(pull) : this.stay(pull, queue);
  }

  /** The queue's checks ran on a commit of its own, which holds the base as well. */
  private async dropped(pull: Pull, removal?: QueueState["removal"]): Promise<Outcome<"merge-pull">> {
    const { github, repository, landing } = this.job;
    const { reason = "", commit } = removal ?? {};
    const checks = commit && !/manual/i.test(reason) ? await github.checks(commit) : [];
    const red = checks.filter(({ state }) => state === "failure");

    const removed = `Pull request #${pull.number} was removed from GitHub's merge queue`;
    if (red.length === 0) {
      const message = `${removed}${reason && `: ${reason}`}.`;
      return { result: { obstacle: { code: "pull-dequeued", message, hint: pull.url } } };
    }

    const base = await fetchBase(this.job);
    const message = `${removed} for red checks: ${red.map(({ name }) => name).join(", ")}.`;
    return {
      result: {
        obstacle: { code: "pull-red", message, hint: pull.url },
        output: await describeFailures(github, red),
        onto: (await isAncestor(repository, base, landing.head)) ? undefined : base,
      },
    };
  }
}
