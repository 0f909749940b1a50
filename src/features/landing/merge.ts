import type { Job } from "../../engine/records/job-schema.ts";
import { requireSite } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { changedFiles } from "../../git/changes.ts";
import { mergeBase } from "../../git/repository.ts";
import type { Landing } from "./actions.ts";
import { buildLanding } from "./queue/build.ts";
import { baseBehind, turnToLeave } from "./queue/order.ts";
import { Ticket } from "./queue/ticket.ts";
import { newCommandsAt } from "./read-gate.ts";

/** Joins the queue and builds the commit that would land after those in front. No branch or checkout changes. */
export async function mergeOntoTarget(work: Work<Job<"merge">>): Promise<Outcome<"merge">> {
  const { repository } = requireSite(work.run);
  const { landing } = work.job;
  const ticket = await Ticket.of(work, landing.target);
  if (landing.resolves && !ticket.hasPlace) await yieldToResolvers(repository, landing, ticket);

  for (;;) {
    ticket.post({});
    const { commit: onto } = await ticket.awaitTurn(baseBehind);
    const built = await buildLanding(repository, landing, onto);
    if ("commit" in built) {
      ticket.post({ merge: { onto, commit: built.commit } });
      return { result: { onto, ...built, commands: await newCommandsAt(work, onto) } };
    }

    // The conflict may be with work that never lands.
    ticket.post({ merge: { onto }, verdict: "red" });
    const turn = await ticket.awaitTurn((front, tip) => turnToLeave(front, tip, onto));
    if (turn.kind !== "go") continue;

    if (landing.resolves) ticket.conflicts.join(built.conflicts);
    ticket.stepOut();
    // After a wait the target has moved, and the driver must get the conflict as it is then.
    if (!(await ticket.conflicts.awaitTurn()))
      return { result: { onto, ...built, commands: await newCommandsAt(work, onto) } };
  }
}

/** To land a change to a file that another run is resolving would send that run back to its driver. */
async function yieldToResolvers(
  repository: string,
  { target, head }: Landing,
  { conflicts }: Ticket,
): Promise<void> {
  const contested = conflicts.contested();
  if (contested.size === 0) return;

  const base = await mergeBase(repository, await requireTip(repository, target), head);
  const changed = base === undefined ? [] : await changedFiles(repository, base, head);
  const shared = changed.map(({ path }) => path).filter((path) => contested.has(path));
  if (shared.length > 0) conflicts.join(shared);
  await conflicts.awaitTurn();
}
