import { join, sep } from "node:path";
import { firstFew } from "../../base/wording.ts";
import { recordFoldersIn } from "../../desk/locate.ts";
import type { Context } from "../../engine/context.ts";
import { uncommittedPaths } from "../../git/status.ts";
import { type AgentChoice, describeChoice } from "../../integrations/jev/agent-choice.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRunPlan, TaskRunRequest } from "./plan-run.ts";

export function announceTaskRun(
  desk: Store,
  plan: TaskRunPlan,
  request: TaskRunRequest,
  context: Context,
): Promise<void> {
  const { project, task, options } = plan.spec;
  context.note(`Task ${project}/${task}, on ${options.place.branch} from ${options.place.target}.`);
  if (options.merge && !request.flags.merge) {
    context.note("An earlier --merge holds, so it lands once it has passed. --no-merge takes that back.");
  }
  announceChoice(context, "Driver", options.choice);
  return announcePolicy(desk, plan, request, context);
}

export function announceChoice(context: Context, subject: string, choice: AgentChoice | undefined): void {
  const said = describeChoice(choice);
  if (said) context.note(`${subject}: ${said}`);
}

export async function announcePolicy(
  desk: Store,
  { spec, policy }: TaskRunPlan,
  request: TaskRunRequest,
  context: Context,
): Promise<void> {
  const { site, checks, inferred } = policy;
  const { target } = spec.options.place;
  const found = (isInferred: boolean): string => (isInferred ? " (found in the repository)" : "");

  if (site.folder) context.note(`Folder: ${site.folder}, where setup and checks run`);
  if (site.setup.length > 0) context.note(`Setup: ${site.setup.join("; ")}${found(inferred.setup)}`);
  context.note(`Check: ${checks.join("; ")}${found(inferred.check)}`);

  const uncommitted = request.isDraft ? await usersChanges(desk, site.checkout) : [];
  if (uncommitted.length === 0) return;
  context.warn(
    `Your uncommitted changes are not included (${firstFew(uncommitted, 3)}): the work starts from the tip of ${target}.`,
  );
}

/** The records of a Desk that lies inside the checkout are not the user's work. */
async function usersChanges(desk: Store, checkout: string): Promise<string[]> {
  const records = recordFoldersIn(desk).map((folder) => folder + sep);
  const isRecord = (path: string): boolean =>
    records.some((folder) => join(checkout, path).startsWith(folder));
  return (await uncommittedPaths(checkout)).filter((path) => !isRecord(path));
}
