import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";
import { findMessage } from "../../desk/mail/message.ts";
import type { MessagePlace } from "../../desk/mail/paths.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Store } from "../../store/store.ts";
import { type LinearRoute, type MirrorConfig, requireAllowed } from "./config.ts";
import { mappedId } from "./records.ts";
import { requireFitToLeave } from "./redaction.ts";

/** Linear refuses a longer one. */
const LONGEST_TITLE = 255;
/** Linear's SDK states no limit. Its users report a refusal past 250,000, and the marker needs room too. */
const LONGEST_TEXT = 240_000;
const CUT_NOTE = "…\n\nThis text was cut. The whole of it is in the Desk.";

/** A task or, with `place`, a message that becomes a comment on that task's issue. */
export interface MirrorSubject {
  task: { project: string; id: string };
  place?: MessagePlace;
}

export interface IssuePlan {
  sends: { title: string; description: string; state_id: string };
}

export interface CommentPlan {
  /** The canonical id of the task. */
  parent: string;
  sends: { issue_id: string; body: string };
}

export type MirrorPlan = IssuePlan | CommentPlan;

export function canonicalIdOf({ task, place }: MirrorSubject): string {
  return place ? messageCanonicalId(place) : taskCanonicalId(task);
}

/** All that would leave the Desk. `key` is only looked for in the text. */
export function planProjection(
  desk: Store,
  config: MirrorConfig,
  subject: MirrorSubject,
  key?: string,
): MirrorPlan {
  const task = readTask(desk, subject.task.project, subject.task.id);
  requireAllowed(config, task, subject.place ? ["comment"] : ["title", "status"]);
  if (subject.place) return planComment(desk, task, subject.place, key);

  requireFitToLeave(`The title of ${taskName(task)}`, task.title, key);
  requireFitToLeave(`The body of ${taskName(task)}`, task.body ?? "", key);

  const state = config.routing.states[task.status];
  if (state === undefined) {
    throw new Refusal("linear-routing", `The config has no state for a task that is ${task.status}.`, {
      hint: `Add routing.states.${task.status} to it.`,
    });
  }

  const body = config.allow.fields.includes("body") ? task.body : undefined;
  return {
    sends: {
      title: cut(task.title, LONGEST_TITLE),
      description: withMarker(body && cut(body, LONGEST_TEXT, CUT_NOTE), taskCanonicalId(task)),
      state_id: state,
    },
  };
}

function planComment(
  desk: Store,
  task: MirrorSubject["task"],
  place: MessagePlace,
  key?: string,
): CommentPlan {
  const message = findMessage(desk, place);
  if (!message) {
    throw new Refusal("not-found", `Thread ${place.thread} has no message ${place.message}.`, {
      hint: `deskmoot thread open ${place.thread}`,
    });
  }
  requireFitToLeave(`Message ${message.id}`, message.body, key);

  const parent = taskCanonicalId(task);
  const issue = mappedId(desk, parent);
  if (issue === undefined) {
    throw new Refusal("linear-unmapped", `Task ${taskName(task)} has no Linear issue to comment on yet.`, {
      hint: `deskmoot linear mirror task ${task.project}/${task.id} --config FILE --apply --authorization REF`,
    });
  }
  const text = cut(message.body, LONGEST_TEXT, CUT_NOTE);
  return { parent, sends: { issue_id: issue, body: withMarker(text, messageCanonicalId(place)) } };
}

function taskCanonicalId(task: { project: string; id: string }): string {
  return `flow:task:${task.project}/${task.id}`;
}

function messageCanonicalId(place: { thread: string; message: string }): string {
  return `flow:message:${place.thread}/${place.message}`;
}

export function markerOf(canonicalId: string): string {
  return `<!-- atdd-flow:canonical=${canonicalId} -->`;
}

export function withMarker(text: string | undefined, canonicalId: string): string {
  return [text?.trimEnd(), markerOf(canonicalId)].filter(Boolean).join("\n\n");
}

/** Only the last line counts: anywhere else, somebody is quoting it. */
export function endsWithMarker(text: string | null | undefined, canonicalId: string): boolean {
  return text?.trimEnd().split("\n").at(-1) === markerOf(canonicalId);
}

/**
 * The id that we ask Linear to give the object, in the form of a UUID v4. Every machine derives the same, so
 * only one can create it. The route is part of it, as a stranger's Desk may have a task of the same name.
 */
export function callerId({ team_id, project_id }: LinearRoute, canonicalId: string): string {
  const hex = digest(`${team_id} ${project_id} ${foldCase(canonicalId)}`, 30);
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");
}
