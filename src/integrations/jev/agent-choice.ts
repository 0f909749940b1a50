import { cut } from "../../base/wording.ts";
import { findPortfolio } from "../../desk/portfolio.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { findTask, type Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import type { Store } from "../../store/store.ts";
import { askJev, findKey, NO_KEY, WITHHELD } from "./client.ts";
import { type AgentChoice, CONFIDENT, type Routing } from "./flow.ts";
import type { Unavailable } from "./question.ts";

const SENT_CHARACTERS = 6000;
const SENT_TASKS = 10;

const NO_CHOICE = "There is no other candidate.";
const NO_WORK = "The seat has no task to judge by.";

/** The weakest of these portfolio ids, given strongest first, that Jev is sure can do the work. */
export async function weakestSufficient(
  desk: Store,
  ids: string[],
  work: object,
  env: NodeJS.ProcessEnv,
  routing?: Routing,
): Promise<AgentChoice> {
  if (ids.length < 2) return strongestOf(ids, NO_CHOICE);

  const entries = findPortfolio(desk)?.models ?? [];
  const candidates = ids.map((id) => ({
    id,
    description: entries.find((each) => each.id === id)?.description,
  }));
  const { id, selection } = await chooseModel({ candidates, work, routing }, env);
  if (!selection.available)
    return { agent: id, by: "portfolio", reason: selection.reason, unavailable: true };

  const { selected_model, confidence, model } = selection;
  if (confidence < CONFIDENT) return strongestOf(ids, `Jev is unsure of ${selected_model} (${confidence}).`);
  return { agent: id, by: "jev", confidence, model };
}

/** For a live seat, judged by the tasks that it has in hand. */
export async function choiceForSeat(
  desk: Store,
  ids: string[],
  { address, role, project }: Seat,
  taskIds: () => string[],
  env: NodeJS.ProcessEnv,
): Promise<AgentChoice> {
  if (ids.length < 2) return strongestOf(ids, NO_CHOICE);
  // Finding a seat's tasks reads the whole project, which is wasted if nobody can be asked.
  if (!(await findKey(env))) return strongestOf(ids, NO_KEY);

  const open = taskIds();
  if (open.length === 0) return strongestOf(ids, NO_WORK);
  if (open.length > SENT_TASKS) return strongestOf(ids, `The seat has more than ${SENT_TASKS} tasks.`);

  const tasks = open.flatMap((id) => findTask(desk, project, id) ?? []);
  if (tasks.some(({ withheld }) => withheld)) return strongestOf(ids, WITHHELD);
  return weakestSufficient(desk, ids, { seat: { address, role }, tasks: tasks.map(taskExcerpt) }, env);
}

/** For work whose text came from a file that Git ignores. */
export async function withheldChoice(ids: string[], env: NodeJS.ProcessEnv): Promise<AgentChoice> {
  if (ids.length < 2) return strongestOf(ids, NO_CHOICE);
  return strongestOf(ids, (await findKey(env)) ? WITHHELD : NO_KEY);
}

export function strongestOf([agent = ""]: string[], reason: string): AgentChoice {
  return { agent, by: "portfolio", reason };
}

/** All that Jev is told of a task. */
export function taskExcerpt({ title, body, done_when }: Task): object {
  return { title, body: excerpt(body), done_when: excerpt(done_when.map(({ text }) => text).join("\n")) };
}

export function excerpt(text: string | undefined): string | undefined {
  if (text === undefined || text.length <= SENT_CHARACTERS) return text;
  return `${cut(text, SENT_CHARACTERS, "")}\n[${text.length - SENT_CHARACTERS} more characters]`;
}

/** Says nothing where Jev had no part, since the strongest is what everybody expects then. */
export function announceChoice(
  context: Pick<Context, "note">,
  subject: string,
  choice: AgentChoice | undefined,
): void {
  if (choice?.by === "jev") {
    context.note(`${subject}: ${choice.agent}, chosen by Jev (confidence ${choice.confidence}).`);
  } else if (choice && ![NO_KEY, NO_CHOICE].includes(choice.reason)) {
    context.note(`${subject}: ${choice.agent}, the strongest. ${choice.reason}`);
  }
}

interface ModelRequest {
  /** Strongest first, and at least one. Only ids and descriptions are sent. */
  candidates: readonly { id: string; description?: string | undefined }[];
  /** What is to be done: a seat and its tasks, a goal or a stage. It is sent as it is. */
  work: string | object;
  routing?: Pick<Routing, "confidence"> | undefined;
}

/** What Jev said, which is not what was chosen if it was unsure. */
type Selection =
  { available: true; model?: string; selected_model: string; confidence: number } | Unavailable;

/** The weakest candidate that Jev is sure will do, else the strongest. Never throws. */
export async function chooseModel(
  { candidates, work, routing }: ModelRequest,
  env: NodeJS.ProcessEnv,
): Promise<{ id: string; selection: Selection }> {
  const strongest = candidates[0]?.id ?? "";
  const unadvised = (reason: string) => ({ id: strongest, selection: { available: false as const, reason } });

  if (candidates.length < 2) return unadvised(NO_CHOICE);
  if (routing && routing.confidence < CONFIDENT) return unadvised("The review's routing is unsure.");

  const ranked = candidates.map(({ id, description }, index) => [
    id,
    `Rank ${index + 1} of ${candidates.length}. ${description ?? ""}`.trim(),
  ]);
  const model = {
    instructions: "Which is the weakest model that can do this work well? Rank 1 is the strongest.",
    criteria: Object.fromEntries(ranked),
  };
  const judgment = await askJev({ state: { work, routing }, questions: { model } }, env);
  if (!judgment.available) return unadvised(judgment.reason);

  const { choice, confidence } = judgment.answers.model;
  if (choice === undefined) return unadvised("Jev named a model that is no candidate.");
  return {
    id: confidence < CONFIDENT ? strongest : choice,
    selection: {
      available: true,
      ...(judgment.model && { model: judgment.model }),
      selected_model: choice,
      confidence,
    },
  };
}
