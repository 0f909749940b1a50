import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { slug } from "../../base/names.ts";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { isFinished, listTasks } from "../../desk/tasks/task.ts";
import { availableAgents } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { openProject } from "../../engine/projects/projects.ts";
import { createWhole } from "../../store/write.ts";
import { askInTurn } from "../ask/start.ts";
import { readPlan } from "../run/flow/plan.ts";
import { bullets } from "../tasks/flow/brief.ts";
import { titleOf } from "../tasks/open-task.ts";
import { describeFaults } from "./intake/entry.ts";
import { formatOfName } from "./intake/list.ts";
import { planningPrompt, readProposal } from "./intake/proposal.ts";

interface PlanRequest extends Partial<Record<"goal" | "out" | "agent" | "repo" | "workflow", string>> {
  timeout?: number;
}

interface SavedPlan extends Record<"file" | "project" | "root" | "hint", string> {
  tasks: { id: string | undefined; title: string }[];
  assumptions: string[];
  questions: string[];
}

/** Has an agent split a goal into tasks, and saves them as a checklist. A faulty draft goes back to it once. */
export async function planTasks(
  context: Context,
  { goal = "", out, agent, ...given }: PlanRequest,
): Promise<SavedPlan> {
  const title = titleOf(goal);
  if (title === "") throw new UsageError("The goal is empty.", { hint: 'deskmoot plan "Add payments"' });
  const file = out ?? `plan-${slug(title, "tasks", 40)}.md`;
  const path = resolve(context.cwd, file);
  requireRoomFor(file, path);

  const desk = await context.desk({ create: true });
  const { project } = (await openProject(desk, given.repo, context)).project;
  const tasks = listTasks(desk, project).rows;
  const agents = [agent ?? availableAgents(desk, context.env)[0].name];

  async function propose(prompt: string) {
    const asking = { ...given, agents, prompt: `Plan: ${title}\n\n${prompt}`, input: "", detach: false };
    const { answer = "", root } = await askInTurn(asking, context);
    return { ...readProposal(answer, tasks), answer, root };
  }

  const unfinished = tasks.filter((task) => !isFinished(task));
  const prompt = planningPrompt(goal, unfinished);
  let proposal = await propose(prompt);
  if (proposal.faults.length > 0) {
    context.note("The proposal has faults, so the agent is asked to mend it.");
    const faults = describeFaults("draft", proposal.faults);
    proposal = await propose(
      `${prompt}\n\nYour draft:\n${proposal.text}\n${faults}\n\nGive it again, whole and mended.`,
    );
  }

  const { entries, faults, root } = proposal;
  const text = withPlannersLists(proposal);
  const { assumptions, questions } = readPlan({ answer: text });
  const hint = `No file was written. The answer is in: deskmoot job logs ${root}`;
  if (faults.length > 0) throw new Refusal("invalid-task-list", describeFaults("proposal", faults), { hint });
  if (!createWhole(path, text)) throw new Refusal("exists", `${file} appeared meanwhile.`, { hint });

  const next = `deskmoot task add ${commandLine(project, "--from-file", path)}`;
  return {
    file: path,
    project,
    root,
    tasks: entries.map(({ id, title }) => ({ id, title })),
    assumptions,
    questions,
    hint: next,
  };
}

/** A checklist in a code fence is saved without what stands around it, so the lists from there are added. */
function withPlannersLists({ text, answer }: { text: string; answer: string }): string {
  const [saved, said] = [readPlan({ answer: text }), readPlan({ answer })];
  const lacking = (list: "assumptions" | "questions", heading: string): string => {
    const items = said[list].filter((item) => !saved[list].includes(item));
    return items.length > 0 ? `\n## ${heading}\n\n${bullets(items)}\n` : "";
  };
  return text + lacking("assumptions", "Assumptions") + lacking("questions", "Questions");
}

/** Asked before an agent is paid. */
function requireRoomFor(file: string, path: string): void {
  if (formatOfName(file) !== "markdown")
    throw new UsageError(`A plan is Markdown, so ${file} must end in .md.`);
  if (!statSync(dirname(path), { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal("no-folder", `There is no folder ${dirname(path)}.`, { hint: "Make it first." });
  }
  if (lstatSync(path, { throwIfNoEntry: false })) {
    throw new Refusal("exists", `${file} exists already.`, { hint: "Name another file with --out." });
  }
  accessSync(dirname(path), constants.W_OK);
}
