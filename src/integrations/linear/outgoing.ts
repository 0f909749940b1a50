import { cut } from "../../base/cut.ts";
import { Refusal } from "../../base/refusal.ts";
import { findMessage } from "../../desk/mail/message.ts";
import type { MessagePlace } from "../../desk/mail/paths.ts";
import { readTask, taskName } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { type MirrorConfig, requireAllowed } from "./config.ts";
import { messageCanonicalId, taskCanonicalId, withMarker } from "./identity.ts";
import { mappedId } from "./records.ts";
import { requireFitToLeave } from "./redaction.ts";

/** Linear refuses a longer one. */
const LONGEST_TITLE = 255;
/** Linear's SDK states no limit. Its users report a refusal past 250,000, and the marker needs room too. */
const LONGEST_TEXT = 240_000;
const CUT_NOTE = "…\n\nThis text was cut. The whole of it is in the Desk.";

/** A task or, with `place`, a message that becomes a comment on that task's issue. */
export interface Subject {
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

export type Plan = IssuePlan | CommentPlan;

export function canonicalIdOf({ task, place }: Subject): string {
  return place ? messageCanonicalId(place) : taskCanonicalId(task);
}

/** All that would leave the Desk. `key` is only looked for in the text. */
export function planProjection(desk: Store, config: MirrorConfig, subject: Subject, key?: string): Plan {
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

function planComment(desk: Store, task: Subject["task"], place: MessagePlace, key?: string): CommentPlan {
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
      hint: `deskmoot linear mirror task ${task.project} ${task.id} --config FILE --apply --authorization REF`,
    });
  }
  const text = cut(message.body, LONGEST_TEXT, CUT_NOTE);
  return { parent, sends: { issue_id: issue, body: withMarker(text, messageCanonicalId(place)) } };
}
