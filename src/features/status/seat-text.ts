import type { View } from "../../base/view.ts";
import { facts, section } from "../../base/view.ts";
import { waitText } from "./mail-waits.ts";
import type { SeatStatus } from "./seat-status.ts";

export function seatSection(
  { address, seat, unprojected, activity, mail_wait }: SeatStatus,
  view: View,
): string {
  const { runtime, retired } = seat ?? {};
  const values = {
    role: seat?.role ?? "none on record",
    purpose: seat?.purpose,
    branch: seat?.branch,
    worktree: seat?.worktree,
    agent: runtime?.model ?? seat?.agent,
    host: runtime && `${runtime.application}, wake: ${runtime.wake ?? "host"}`,
    activity:
      activity &&
      `${activity.state}: Pi with ${activity.model}, process ${activity.pid}, heartbeat ${activity.heartbeat_at}`,
    mail: mail_wait && waitText(mail_wait),
    unprojected,
    retired: retired && `${retired.completed_at}: ${retired.summary}`,
  };
  return section(`Seat ${address}`, facts(values, view), view);
}

export function awaitedSection({ awaits }: SeatStatus, view: View): string {
  const rows = awaits.map(({ owed_by, message, subject }) => [owed_by, message, view.oneLine(subject, 72)]);
  return section("Results awaited from others", view.columns(rows), view);
}
