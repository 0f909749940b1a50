import type { Outcome, Work } from "../engine/work.ts";
import { buildLanding } from "../merge-queue/build.ts";
import { baseBehind, turnToLeave } from "../merge-queue/order.ts";
import { Ticket } from "../merge-queue/ticket.ts";
import { requireLanding } from "../records/job.ts";
import { requireSite } from "../records/root.ts";

/** Joins the queue and builds the commit that would land after those in front. No branch or checkout changes. */
export async function mergeOntoTarget(work: Work): Promise<Outcome> {
  const { repository } = requireSite(work.root);
  const landing = requireLanding(work.job);
  const ticket = await Ticket.of(work, landing.target);

  for (;;) {
    ticket.post({});
    const { commit: onto } = await ticket.awaitTurn(baseBehind);
    const built = await buildLanding(repository, landing, onto);
    if (built.commit !== undefined) {
      ticket.post({ merge: { onto, commit: built.commit } });
      return { result: { onto, ...built } };
    }

    // The conflict may be with work that never lands.
    ticket.post({ merge: { onto }, verdict: "red" });
    const turn = await ticket.awaitTurn((front, tip) => turnToLeave(front, tip, onto));
    if (turn.kind === "go") {
      ticket.leave();
      return { result: { onto, ...built } };
    }
  }
}
