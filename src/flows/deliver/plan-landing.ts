import { readEvidence } from "../../desk/gate/evidence.ts";
import { obstacles } from "../../desk/gate/gate.ts";
import { refuseAtFirst } from "../../desk/gate/obstacle.ts";
import { requireProfileApproval } from "../../desk/gate/workflow-profile.ts";
import { taskName } from "../../desk/tasks/task.ts";
import { branchTip } from "../../git/repository.ts";
import { readActivity } from "../../jobs/evidence/activity.ts";
import { measureBranch } from "../../jobs/workspaces/delivery.ts";
import { now } from "../../store/names.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import type { DeliverOptions } from "./options.ts";
import { type DeliverPlan, type DeliverRequest, planDelivery } from "./plan.ts";

type LandingRequest = Pick<DeliverRequest, "root" | "open" | "task"> &
  Partial<Pick<DeliverRequest, "flags">> &
  Pick<DeliverOptions, "accept">;

/** A run that only lands. It refuses at once what the gate would. */
export async function planLanding(
  desk: Store,
  request: LandingRequest,
  env: NodeJS.ProcessEnv,
): Promise<DeliverPlan> {
  const { open, task, accept } = request;
  const { repository } = open.project;
  const hint = `deskmoot run --task ${taskName(task)}`;

  const plan = await planDelivery(desk, { flags: {}, ...request, merge: true, landOnly: true }, env);
  const { place, reviewers } = plan.spec.options;
  if (!(await branchTip(repository, place.branch))) {
    throw new Refusal("no-branch", `Task ${taskName(task)} has no branch to land.`, { hint });
  }

  const delivery = await measureBranch(repository, place);
  const { commit: head, check_changes } = delivery;
  const accepted = accept ? { ...accept, commit: head, at: now() } : task.accepted;
  const activity = await readActivity(desk, repository, task);
  const evidence = { ...readEvidence(desk, task.project, task.id), task: { ...task, accepted }, activity };
  const found = obstacles({ head, checks: place.checks, reviewers, check_changes }, evidence);

  // With a person's word in place of a review, checks that are missing can still be run.
  const hasWord = accepted?.commit === head;
  refuseAtFirst(found.filter(({ code }) => !(hasWord && code === "unchecked")));
  // Landing makes the task done, which the profile allows on no word but a reviewer's.
  if (plan.spec.options.review?.profile) await requireProfileApproval(desk, task);

  const options = {
    ...plan.spec.options,
    delivery,
    accept: hasWord ? { by: accepted.by, reason: accepted.reason } : undefined,
    passed: found.length === 0 ? head : undefined,
  };
  return { ...plan, spec: { ...plan.spec, options } };
}
