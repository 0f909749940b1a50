import { now } from "../../base/names.ts";
import { refuseAtFirst } from "../../desk/gate/obstacle.ts";
import type { Context } from "../../engine/context.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { readGate } from "../landing/read-gate.ts";
import type { TaskRunOptions } from "../tasks/flow/run-options.ts";
import { planTaskRun, type TaskRunPlan, type TaskRunRequest } from "./plan-run.ts";

type LandingRequest = Pick<TaskRunRequest, "runId" | "open" | "task"> &
  Partial<Pick<TaskRunRequest, "flags">> &
  Pick<TaskRunOptions, "accept">;

/** A run that only lands. It refuses at once what the gate would. */
export async function planLanding(
  desk: Store,
  request: LandingRequest,
  context: Pick<Context, "env" | "registry">,
): Promise<TaskRunPlan> {
  const { env } = context;
  const { open, task, accept } = request;
  const plan = await planTaskRun(desk, { flags: {}, ...request, merge: true, landOnly: true }, context);
  const { place, claim } = plan.spec.options;

  const tip = await branchTip(open.project.repository, place.branch);
  const accepted = accept && tip ? { ...accept, commit: tip, at: now() } : task.accepted;
  // The task's last run is still its holder, and may be waiting for an answer.
  const planned = { run: { ...claim.run, root: task.run?.root ?? request.runId }, accepted };
  const { delivery, missing } = await readGate(desk, open, { task, planned, asker: null, pull: null }, env);

  // With a person's word in place of a review, checks that are missing can still be run.
  const hasWord = accepted !== undefined && accepted.commit === delivery?.commit;
  refuseAtFirst(missing.filter(({ code }) => !(hasWord && code === "unchecked")));

  const options = {
    ...plan.spec.options,
    delivery,
    accept: hasWord ? { by: accepted.by, reason: accepted.reason } : undefined,
    passed: missing.length === 0 ? delivery?.commit : undefined,
  };
  return { ...plan, spec: { ...plan.spec, options } };
}
