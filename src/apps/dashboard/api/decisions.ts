import { unlessRefused } from "../../../base/refusal.ts";
import { listProjects } from "../../../desk/projects/project.ts";
import { LARGEST_ATTACHMENT_MB } from "../../../desk/tasks/schema.ts";
import { readTask, taskName } from "../../../desk/tasks/task.ts";
import { agentNames } from "../../../engine/agent-jobs/agents.ts";
import { readRun } from "../../../engine/records/run.ts";
import { profileOf } from "../../../features/agents/registration.ts";
import { compareCandidates } from "../../../features/candidates/compare.ts";
import { type Decisions, readDecisions, replyTo } from "../../../features/status/decisions.ts";
import { readDebts } from "../../../features/status/mail.ts";
import { taskWords } from "../../../features/status/task-summary.ts";
import { MOST_CANDIDATES } from "../../../features/tasks/flow/candidates.ts";
import { defineQuery, param } from "./query.ts";

const TASK = { project: param.required(), id: param.required() };

export const task = defineQuery({
  input: TASK,
  run: ({ project, id }, { desk, context }) =>
    readDecisions(desk, { task: readTask(desk, project, id) }, context.env),
});

export const run = defineQuery({
  input: { id: param.required() },
  run: ({ id }, { desk, context }) => readDecisions(desk, { run: readRun(desk, id) }, context.env),
});

/** The results that are owed for a message, by all or by one seat. */
export const mail = defineQuery({
  input: { message: param.required(), from: param.text() },
  run: ({ message, from }, { desk }): Decisions => ({
    decisions: readDebts(desk)
      .rows.filter((debt) => debt.message === message && (!from || debt.owed_by === from))
      .map(replyTo),
  }),
});

/** What the form that starts work can offer. */
export const start = defineQuery({
  run(_input, { desk, context: { env } }) {
    const names = unlessRefused(() => agentNames(desk, env)) ?? [];
    const profiles = names.flatMap((name) => unlessRefused(() => profileOf(desk, name, env)) ?? []);
    return {
      projects: listProjects(desk).rows.flatMap(({ project, repository }) => (repository ? project : [])),
      agents: profiles
        .filter(({ available, capabilities }) => available && capabilities.includes("implement"))
        .map(({ name }) => name),
      limits: { candidates: MOST_CANDIDATES, megabytes: LARGEST_ATTACHMENT_MB },
    };
  },
});

export const candidates = defineQuery({
  input: TASK,
  run({ project, id }, { desk }) {
    const found = readTask(desk, project, id);
    const comparison = compareCandidates(desk, found);
    const pick = (number: number) => ({
      input: { task: taskName(found), candidate: String(number) },
      saw: { run: found.run?.root },
      line: `deskmoot task pick ${taskWords(found)} ${number}`,
    });
    return {
      why: comparison?.why,
      rows: (comparison?.rows ?? []).map((row) => ({ ...row, pick: row.pickable ? pick(row.number) : null })),
    };
  },
});
