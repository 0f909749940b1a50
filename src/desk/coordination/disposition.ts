import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { now } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { SUPERSEDE_SCHEMA } from "../mail/authorization-schema.ts";
import { mainSeat } from "../seats/address.ts";
import { isReady } from "../tasks/dependencies.ts";
import { requireCoordinator, requireText } from "../tasks/rules.ts";
import { alreadyFinished, isFinished, listTasks, type Task, taskFile, taskName } from "../tasks/task.ts";
import { requireOperatorConsent } from "./authorization.ts";

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$/;

export interface Disposition {
  kind: "superseded" | "rejected";
  reason: string;
  /** The operator's message, where the main seat decides in the coordinator's place. */
  authorization?: string;
}

interface Deferral {
  reason: string;
  owner: string;
  trigger: string;
  review_at: string;
}

/** Ends a task for good without its work. */
export function disposeTask(desk: Store, task: Task, actor: string, decision: Disposition): Task {
  const { kind, reason, authorization } = decision;
  const standsIn = kind === "superseded" && actor === mainSeat(task.project) && actor !== task.coordinator;
  if (!standsIn) requireCoordinator(task, actor);
  if (isFinished(task)) throw alreadyFinished(task);
  requireText(reason, "The reason", "Say why the task is no longer wanted.");
  if (standsIn) requireConsent(desk, task, decision);

  const disposition = { kind, by: actor, at: now(), reason, ...(standsIn && { authorization }) };
  return { ...task, status: kind, disposition, blocker: undefined, deferred: undefined };
}

/** A block that says who looks at it again, and when. */
export function deferTask(task: Task, actor: string, deferral: Deferral): Task {
  const { reason, trigger, review_at } = deferral;
  requireCoordinator(task, actor);
  if (isFinished(task)) throw alreadyFinished(task);
  requireText(reason, "The reason", "Say why the task has to wait.");
  requireText(trigger, "The trigger", "Say what would let the task go on.");
  if (!isTimestamp(review_at)) {
    throw new UsageError(`${JSON.stringify(review_at)} is not a date or time in ISO 8601.`, {
      hint: "Write it as 2027-03-01 or 2027-03-01T09:00Z.",
    });
  }

  const deferred = { by: actor, at: now(), ...deferral };
  return { ...task, deferred, blocker: `Deferred until ${review_at}: ${reason}` };
}

function isTimestamp(text: string): boolean {
  const [, day] = TIMESTAMP.exec(text) ?? [];
  if (day === undefined || Number.isNaN(Date.parse(text))) return false;
  // JavaScript takes 30 February for a day in March.
  return new Date(day).toISOString().startsWith(day);
}

/** This is for a coordinator that has no work to be launched on, and so cannot decide for itself. */
function requireConsent(desk: Store, task: Task, { reason, authorization }: Disposition): void {
  const { project, id, coordinator } = task;
  const { rows } = listTasks(desk, project);
  const byId = new Map(rows.map((each) => [each.id, each]));
  const work = rows
    .filter((each) => each.coordinator === coordinator || each.assignee === coordinator)
    .find(
      (each) => isReady(each, byId) || (each.status === "in_progress" && !each.blocker && !each.discarded),
    );
  if (work) {
    const message = `${coordinator} can still work on ${taskName(work)}, so it decides about ${id} itself.`;
    throw new Refusal("not-allowed", message, { hint: `This step is for ${coordinator}.` });
  }

  const stored = readFileSync(desk.path(taskFile(project, id)));
  const task_sha256 = createHash("sha256").update(stored).digest("hex");
  const terms = { project, task: id, coordinator, action: "supersede", reason, task_sha256 } as const;
  requireOperatorConsent(desk, authorization, { schema: SUPERSEDE_SCHEMA, ...terms });
}
