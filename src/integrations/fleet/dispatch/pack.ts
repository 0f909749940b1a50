import { OBJECT_ID } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { findProject } from "../../../desk/projects/project.ts";
import { findRegistration } from "../../../desk/registered-agents.ts";
import { requireAgent } from "../../../engine/agent-jobs/agents.ts";
import { failingDecisions } from "../../../engine/agent-jobs/answer.ts";
import { assignmentOf, requireFitForJob } from "../../../engine/agent-jobs/assignment.ts";
import { promptWithoutDesk, writeOut } from "../../../engine/agent-jobs/prompt.ts";
import { noteHeard, steeringBeyond, steeringText } from "../../../engine/agent-jobs/steering.ts";
import { isAgentJob } from "../../../engine/records/agent-job.ts";
import { isJobOf, type JobRecord, type Place } from "../../../engine/records/job-schema.ts";
import { requireSite } from "../../../engine/records/run.ts";
import { requireCostLeft } from "../../../engine/runs/cost-bound.ts";
import { type AgentWork, isAgentWork, type Work } from "../../../engine/work.ts";
import { requireNoSecrets } from "../../../engine/workspaces/delivery.ts";
import { trackedTip } from "../../../git/remote.ts";
import { branchTip, resolveCommit } from "../../../git/repository.ts";
import { RECORD_LIMIT, RECORD_LIMIT_BYTES } from "../../../store/read.ts";
import { LARGE_INPUTS_HINT, type Payload } from "../payload.ts";

export async function pack(work: Work, id: string): Promise<Payload> {
  const { desk, run, job } = work;
  const { repository, folder, copy, setup, teardown } = requireSite(run);
  const { check = [], allow = [] } = findProject(desk, job.project ?? "") ?? {};

  const max_cost = isAgentJob(job) ? requireCostLeft(work) : undefined;
  const task = isAgentWork(work)
    ? await agentsPart(work)
    : { prompt: await writeOut(work, job.prompt ?? []) };
  requireFitsRecord(job.name, task);
  if (job.place?.kind === "branch" && (await branchTip(repository, job.place.branch)))
    await requireNoSecrets(work, job.place);
  const { place, code } = await portable(repository, job.place);
  if (isJobOf("experiment", job) && !code?.commits.includes(job.suite)) code?.commits.push(job.suite);
  const ownSetup = isJobOf("check", job) || isJobOf("experiment", job) ? job.setup : undefined;
  const { followup: _session, code: _code, landing: _landing, waited_ms: _waited, ...kept }: JobRecord = job;

  return {
    schema: "deskmoot/parcel/v1",
    id,
    project: job.project,
    job: {
      ...kept,
      ...task,
      state: "ready",
      needs: [],
      attempts: [],
      notices: undefined,
      reopened: job.reopened && { ...job.reopened, after: 0 },
      place,
    },
    policy: { folder, copy, setup: ownSetup ?? setup, teardown, check, allow },
    code,
    max_cost,
  };
}

/** A worker keeps the job as a record, with its inputs written out. */
function requireFitsRecord(name: string, task: Partial<JobRecord>): void {
  if (Buffer.byteLength(JSON.stringify(task)) <= RECORD_LIMIT_BYTES) return;
  throw new Refusal(
    "too-large",
    `The inputs of ${name} are over the ${RECORD_LIMIT} that a worker can take.`,
    {
      hint: LARGE_INPUTS_HINT,
    },
  );
}

/** A worker knows agents by portfolio id alone, so what a registration says goes into the job. */
async function agentsPart(work: AgentWork): Promise<Partial<JobRecord>> {
  const { desk, env, job } = work;
  const agentNamed = (name = "") => requireAgent(desk, name, env, { ephemeral: job.ephemeral });
  const { name, portfolio, registration } = agentNamed(job.agent);
  await requireFitForJob(desk, registration, job);

  if (job.attachments?.length) {
    throw new Refusal(
      "attachments",
      `${job.name} has attachments, which do not travel to a fleet's workers.`,
      {
        hint: "Run it without --queue, or commit the files and name them in the goal.",
      },
    );
  }

  const assignment = assignmentOf(job, name, registration);
  // A worker hears only what is said by now. Later words wait for the driver's next turn.
  const words = steeringBeyond(work);
  const prompt = [...(await promptWithoutDesk(work, name, assignment)), steeringText(words) ?? []].flat();
  noteHeard(
    work,
    words.map(({ id }) => id),
  );
  return {
    agent: portfolio,
    // A registered agent's limits would not reach the worker.
    fallbacks: job.fallbacks?.filter((other) => job.ephemeral || !findRegistration(desk, other)),
    meant_for: undefined,
    template: undefined,
    autonomy: assignment.mode,
    model: assignment.model,
    effort: assignment.effort,
    fail_on: failingDecisions(job),
    prompt,
  };
}

/** The place with commits for its names, and no path of this machine. */
async function portable(
  repository: string,
  place: Place | undefined,
): Promise<{ place?: Place; code?: Payload["code"] }> {
  if (!place || place.kind === "folder") return {};

  const commits = new Set<string>();
  const send = async (name: string): Promise<string> => {
    const commit = OBJECT_ID.test(name) ? name : await resolveCommit(repository, name);
    if (!commit)
      throw new Refusal("not-found", `${repository} has no commit ${name}.`, {
        hint: "Fetch or restore that commit, then resume.",
      });
    commits.add(commit);
    return commit;
  };

  if (place.kind === "commit") {
    const sent = { ...place, commit: await send(place.commit), base: place.base && (await send(place.base)) };
    return { place: sent, code: { commits: [...commits] } };
  }

  const { branch, remote } = place;
  const [tip, targetTip] = await Promise.all([
    branchTip(repository, branch),
    remote ? trackedTip(repository, { remote, branch: place.target }) : branchTip(repository, place.target),
  ]);
  const start = await send(place.start);
  const merge = place.merge && (await send(place.merge));
  const [head, target] = [tip ?? start, targetTip ?? start];
  return {
    place: { ...place, start, merge, worktree: "", remote: undefined },
    code: { commits: [...commits.add(head).add(target)], head, target },
  };
}
