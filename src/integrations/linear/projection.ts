import { Refusal } from "../../base/refusal.ts";
import { LinearApi, type RemoteIssue, withRetries } from "./client.ts";
import type { LinearAccess, LinearRoute } from "./config.ts";
import {
  type CommentPlan,
  callerId,
  endsWithMarker,
  type IssuePlan,
  type MirrorPlan,
  markerOf,
} from "./outgoing.ts";
import type { Operation } from "./records.ts";

interface Target {
  route: LinearRoute;
  canonicalId: string;
  /** Linear's id, if the Desk has a mapping. */
  mapped: string | undefined;
}

interface Projected {
  operation: Operation;
  linear_id: string;
}

/** Makes Linear show the plan, in the one object that the canonical id has or now gets. */
export function sendToLinear(
  plan: MirrorPlan,
  target: Target,
  { access, timeout, signal }: { access: LinearAccess; timeout: number; signal: AbortSignal },
): Promise<Projected> {
  const api = new LinearApi(access, timeout, signal);
  const once = (): Promise<Projected> =>
    "parent" in plan ? projectComment(api, plan, target) : projectIssue(api, plan, target);
  return withRetries(once, signal);
}

async function projectIssue(api: LinearApi, { sends }: IssuePlan, target: Target): Promise<Projected> {
  const { route, canonicalId } = target;
  const fields = { title: sends.title, description: sends.description, stateId: sends.state_id };
  const id = callerId(route, canonicalId);

  const existing = await findOrCreate(
    () => findIssue(api, target),
    () => api.createIssue({ id, teamId: route.team_id, projectId: route.project_id, ...fields }),
  );
  if (existing === undefined) return { operation: "create", linear_id: id };

  await api.updateIssue(existing, fields);
  return { operation: "update", linear_id: existing };
}

async function projectComment(api: LinearApi, plan: CommentPlan, target: Target): Promise<Projected> {
  const { issue_id: issueId, body } = plan.sends;
  const id = callerId(target.route, target.canonicalId);
  await findIssue(api, { route: target.route, canonicalId: plan.parent, mapped: issueId });

  const existing = await findOrCreate(
    () => findComment(api, issueId, target),
    () => api.createComment({ id, issueId, body }),
  );
  return { operation: "comment", linear_id: existing ?? id };
}

/** The id of the object if it was there already, or if another machine made it just before us. */
async function findOrCreate(
  find: () => Promise<string | undefined>,
  create: () => Promise<void>,
): Promise<string | undefined> {
  const found = await find();
  if (found !== undefined) return found;

  try {
    await create();
    return undefined;
  } catch (error) {
    // Linear publishes no error for an id that is taken, so every refusal gets a second look.
    const rival = error instanceof Refusal && error.code === "linear-refused" ? await find() : undefined;
    if (rival === undefined) throw error;
    return rival;
  }
}

async function findIssue(api: LinearApi, target: Target): Promise<string | undefined> {
  const { route, canonicalId, mapped } = target;
  const [known] = await api.issues({ id: { eq: mapped ?? callerId(route, canonicalId) } });
  if (!known && mapped) throw drift(target, "is gone, or hidden from this key");

  const issue = known ?? (await searchIssue(api, target));
  if (!issue) return undefined;

  if (issue.trashed) throw drift(target, "is in the trash");
  if (!endsWithMarker(issue.description, canonicalId)) throw drift(target, "no longer ends with its marker");
  if (issue.team.id !== route.team_id || issue.project?.id !== route.project_id) {
    throw drift(target, "is in another team or project than the config names");
  }
  return issue.id;
}

async function searchIssue(api: LinearApi, target: Target): Promise<RemoteIssue | undefined> {
  const { route, canonicalId } = target;
  const hits = await api.issues({
    team: { id: { eq: route.team_id } },
    project: { id: { eq: route.project_id } },
    description: { contains: markerOf(canonicalId) },
  });

  const marked = hits.filter(({ description }) => endsWithMarker(description, canonicalId));
  const active = marked.filter(({ trashed }) => !trashed);
  if (active.length > 1) throw drift(target, `cannot be told apart: ${active.length} end with its marker`);
  return active[0] ?? marked[0];
}

async function findComment(api: LinearApi, issueId: string, target: Target): Promise<string | undefined> {
  const { route, canonicalId, mapped } = target;
  const [known] = await api.comments({ id: { eq: mapped ?? callerId(route, canonicalId) } });
  if (!known && mapped) throw drift(target, "is gone, or hidden from this key");
  if (known && known.issue?.id !== issueId) throw drift(target, "is a comment on another task's issue");
  if (known) return known.id;

  const hits = await api.comments({
    issue: { id: { eq: issueId } },
    body: { contains: markerOf(canonicalId) },
  });
  return hits.find(({ body }) => endsWithMarker(body, canonicalId))?.id;
}

function drift({ canonicalId }: Target, flaw: string): Refusal {
  return new Refusal("linear-drift", `The Linear object of ${canonicalId} ${flaw}.`, {
    hint: `Put it back in Linear, as the only one whose last line is ${markerOf(canonicalId)}`,
  });
}
