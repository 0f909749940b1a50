import { digest } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { Project } from "../../../desk/projects/project.ts";
import type { Handover } from "../../../desk/seats/handover.ts";
import { NO_HANDOVER, parseHandover } from "../../../desk/seats/handover-text.ts";
import { coordinatorKind, isInPrimaryCheckout, topologyFault } from "../../../desk/seats/roles.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { isReady } from "../../../desk/tasks/dependencies.ts";
import type { TaskRow } from "../../../desk/tasks/task.ts";
import type { ReplacementRequest } from "../replacement-request.ts";
import { differences, type PiSource } from "../tuple.ts";

export type Move = Pick<ReplacementRequest, "source" | "target">;
type PinnedHandover = ReplacementRequest["handover"];

export function requireMainInPlace(project: Project, seat: Seat, { source, target }: Move): void {
  if (coordinatorKind(seat) !== "main") {
    throw new Refusal("wrong-role", `${seat.address} is not a project's main seat.`, {
      hint: `Record its handover, let its agent leave, and run deskmoot seat launch ${seat.address}`,
    });
  }

  const fault = topologyFault(project, seat);
  if (fault) {
    throw new Refusal("misplaced", `${seat.address} cannot be replaced: ${fault}.`, {
      hint: `deskmoot status seat ${seat.address}`,
    });
  }
  if (!isInPrimaryCheckout(project, { ...seat, worktree: target.cwd })) {
    throw new Refusal("other-cwd", `${target.cwd} is not the primary checkout of ${project.project}.`, {
      hint: `Give --target-cwd ${project.repository ?? seat.worktree}`,
    });
  }
  if (target.herdr_session !== source.herdr_session || target.pane !== source.pane) {
    throw new Refusal("other-pane", `The successor of ${seat.address} must sit in the pane of its source.`, {
      hint: `Give --herdr-session ${source.herdr_session} --target-pane ${source.pane}`,
    });
  }
}

export function requireBound(address: string, source: Partial<PiSource>, bound: Partial<PiSource>): void {
  const wrong = differences(source, bound);
  if (!wrong) return;
  throw new Refusal("other-source", `The source is not what ${address} is bound to: its ${wrong}.`, {
    hint: `deskmoot status seat ${address} --json`,
  });
}

/** The text is checked again, since its file may have been edited after it was recorded. */
export function pinHandover(
  address: string,
  id: string,
  handover: Handover | undefined,
  isAlias?: (address: string) => boolean,
): PinnedHandover {
  const hint = `Record one first: deskmoot handover ${address} --template`;
  if (!handover) throw new Refusal("no-handover", `${address} has no handover.`, { hint });
  if (handover.handover_id !== id) {
    throw new Refusal("other-handover", `The handover of ${address} is ${handover.handover_id}, not ${id}.`, {
      hint: `deskmoot handover show ${address}`,
    });
  }

  const recorded = handover.supersedes === NO_HANDOVER ? undefined : handover.supersedes;
  const { header, rejections } = parseHandover(handover.text, { seat: address, recorded, isAlias });
  if (header?.id === id && rejections.length === 0) return { id, sha256: digest(handover.text, 64) };

  const cause = rejections[0]?.message ?? `Its text names ${header?.id}.`;
  throw new Refusal("bad-handover", `The recorded handover ${id} is no longer valid. ${cause}`, { hint });
}

/** Whether the handover is the pinned one, unaltered, or has followed it. */
export function descendsFrom(handover: Handover, { id, sha256 }: PinnedHandover): boolean {
  if (handover.handover_id === id) return digest(handover.text, 64) === sha256;
  return handover.supersedes === id || (handover.earlier ?? []).includes(id);
}

export function requireSoleTakeover({ address, project }: Seat, id: string, tasks: TaskRow[]): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const ready = tasks
    .filter((task) => task.assignee === address && task.coordinator === address && isReady(task, byId))
    .map((task) => task.id);
  if (ready.length === 1 && ready[0] === id) return;

  const found = ready.length > 0 ? ready.join(", ") : "none";
  throw new Refusal(
    "no-takeover-task",
    `${id} must be the one ready task that ${address} both coordinates and is assigned. Such tasks: ${found}.`,
    { hint: `deskmoot task list ${project}` },
  );
}
