import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import { describeObjection, objections } from "../../base/schema.ts";
import { hasWorkflowProfile } from "../../desk/projects/atdd-bun.ts";
import { readProject } from "../../desk/projects/project.ts";
import { resolveAddress } from "../../desk/seats/address.ts";
import {
  completeReview,
  ReconciledSchema,
  type ReviewAttempt,
  type ReviewResult,
  requirePending,
} from "../../desk/tasks/reviews.ts";
import { requireStatus } from "../../desk/tasks/rules.ts";
import { readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { givenText } from "../../engine/given-text.ts";
import { BrokenRecord } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { parseAsMeant } from "../../store/yaml/decode.ts";
import { faultLines } from "../../store/yaml/faults.ts";
import { requireDeliveryAt } from "./clean-delivery.ts";

const RESULT_BYTES = 1024 * 1024;
const HINT = "Correct the file and repeat the command. The review is still pending.";

const verdict = {
  decision: v.pipe(v.string(), v.toUpperCase(), v.picklist(["APPROVE", "RETURN", "ESCALATE"])),
  rationale: v.pipe(v.string(), v.regex(/\S/, "must not be blank")),
};

const UnderProfile = v.object({ ...verdict, ...ReconciledSchema.entries });
const Plain = v.object({ ...verdict, ...v.partial(ReconciledSchema).entries });

/** Completes the pending review with what its reviewer wrote in `file`. */
export async function recordResult(
  context: Context,
  desk: Store,
  task: Task,
  { actor, file }: { actor: string; file: string },
): Promise<ReviewAttempt> {
  const pending = pendingFor(desk, task, actor, context);
  const text = await givenText(file, RESULT_BYTES, context);

  const again = `deskmoot behavioral-review abandon ${task.project}/${task.id}, then launch it again.`;
  const { worktree } = await requireDeliveryAt(desk, task, pending.delivery_head, again);
  const profile =
    pending.reconciles || [readProject(desk, task.project).repository, worktree].some(hasWorkflowProfile);
  const result = parseResult(file === "-" ? "The input" : file, text, { profile });

  requireStatus(readTask(desk, task.project, task.id), "review");
  return completeReview(desk, task, pending.id, result);
}

/** The attempt that this caller may complete. A reviewer of an abandoned one cannot answer for its successor. */
function pendingFor(desk: Store, task: Task, actor: string, context: Context): ReviewAttempt {
  const { ATDD_WORKFLOW_REVIEW_ID: own, ATDD_WORKFLOW_SEAT: seat } = context.env;
  const pending = requirePending(desk, task.project, task.id, own || undefined);
  const { address } = pending.reviewer;

  const isAuthor = seat && resolveAddress(desk, seat) === task.assignee;
  if (actor !== address || isAuthor) {
    throw new Refusal("not-allowed", `${isAuthor ? seat : actor} is not the reviewer of ${taskName(task)}.`, {
      hint: `This step is for ${address}.`,
    });
  }
  if (pending.run === undefined) return pending;
  throw new Refusal("not-allowed", `Review ${pending.id} is headless, so its job's answer is its result.`, {
    hint: `deskmoot job show ${pending.run}`,
  });
}

/** A reviewer's result, in YAML or JSON. A refusal names every fault, so that one correction is enough. */
export function parseResult(name: string, text: string, { profile }: { profile: boolean }): ReviewResult {
  const parsed = resultOf(profile ? UnderProfile : Plain, name, text);
  if (parsed.success) return parsed.output;

  const faults = faultLines(objections(parsed.issues), describeObjection);
  throw new Refusal("bad-result", [`${name} is no valid result:`, ...faults].join("\n"), { hint: HINT });
}

function resultOf(schema: v.GenericSchema<unknown, ReviewResult>, name: string, text: string) {
  try {
    return parseAsMeant(schema, name, text).result;
  } catch (error) {
    throw error instanceof BrokenRecord ? new Refusal("bad-result", error.message, { hint: HINT }) : error;
  }
}
