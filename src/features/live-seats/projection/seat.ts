import { Refusal, UsageError } from "../../../base/refusal.ts";
import { readSeat } from "../../../desk/seats/seat.ts";
import type { ProjectionHost } from "../../../process/pane-host.ts";
import type { Store } from "../../../store/store.ts";
import { type HostChoice, openPlanned, openSession, withProjectionLock } from "./apply.ts";
import { readFacts, seatTargets } from "./targets.ts";
import { matchTargets } from "./workspace-plan.ts";

interface ProjectedPane {
  session: string;
  workspace: string;
  tab: string;
  /** `w1:p2` in Herdr, `%3` in tmux. */
  pane: string;
  /** The seat's worktree. */
  cwd: string;
}

/** Gives one seat its pane, active or not, and binds nothing. A misplaced or retired seat is refused. */
export async function projectSeat(desk: Store, address: string, choice: HostChoice): Promise<ProjectedPane> {
  const host = requireSession(desk, address, choice);

  return withProjectionLock(desk, async () => {
    const { seat, plans, reason } = await planSeat(desk, address, host);
    const place = (await openPlanned(host, plans)).places.get(seat.address);
    if (!place) throw unprojected(address, reason);
    return { session: host.session, ...place, cwd: seat.path };
  });
}

/** The pane that `projectSeat` would give, if it is there already. It changes nothing. */
export async function findSeatPane(
  desk: Store,
  address: string,
  choice: HostChoice,
): Promise<string | undefined> {
  const { seat, plans, reason } = await planSeat(desk, address, requireSession(desk, address, choice));
  const planned = plans.flatMap(({ seats }) => seats).find((each) => each.address === seat.address);
  if (!planned) throw unprojected(address, reason);
  return planned.found?.pane;
}

function requireSession(desk: Store, address: string, choice: HostChoice): ProjectionHost {
  const host = openSession(desk, choice);
  if (host) return host;
  throw new UsageError(`No ${choice.application} session is named for ${address}.`, {
    hint: "Name one with --session.",
  });
}

async function planSeat(desk: Store, address: string, host: ProjectionHost) {
  const record = readSeat(desk, address);
  if (record.retired) throw new Refusal("retired", `${address} is retired.`, { hint: "deskmoot seat list" });

  const facts = await readFacts(desk, async () => new Map());
  const seat = facts.seats.find((each) => each.address === record.address);
  if (!seat) throw unprojected(address, "its record was removed");

  const { targets, unprojected: left } = seatTargets(facts, seat, host.nests);
  const workspaces = await host.read(({ label, checkout }) =>
    targets.some(({ path, labels }) => path === checkout?.path || labels.includes(label)),
  );
  return { seat, plans: matchTargets(targets, workspaces), reason: left[0]?.reason };
}

function unprojected(address: string, reason: string | undefined): Refusal {
  return new Refusal("unprojected", `${address} can have no pane: ${reason}.`, {
    hint: `Correct its placement. See: deskmoot status seat ${address}`,
  });
}
