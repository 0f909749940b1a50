import * as v from "valibot";
import { cut } from "../../base/wording.ts";
import { findPortfolio } from "../../desk/portfolio.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { findTask, type Task } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { chooseModel } from "./choose-model.ts";
import { NO_KEY, WITHHELD } from "./client.ts";
import type { Routing } from "./flow.ts";
import { findKey } from "./key.ts";
import { CONFIDENT } from "./question.ts";

const SENT_CHARACTERS = 6000;
const SENT_TASKS = 10;

/** Who picked the agent for work that named none. `portfolio` means that its order did: the strongest. */
export const AgentChoiceSchema = v.variant("by", [
  v.object({
    agent: v.string(),
    by: v.literal("jev"),
    confidence: v.number(),
    model: v.optional(v.string()),
  }),
  v.object({
    agent: v.string(),
    by: v.literal("portfolio"),
    reason: v.string(),
    unavailable: v.optional(v.boolean()),
  }),
]);

export type AgentChoice = v.InferOutput<typeof AgentChoiceSchema>;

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

/** Nothing where Jev had no part, since the strongest is what everybody expects then. */
export function describeChoice(choice: AgentChoice | undefined): string | undefined {
  if (choice?.by === "jev") return `${choice.agent}, chosen by Jev (confidence ${choice.confidence}).`;
  if (!choice || [NO_KEY, NO_CHOICE].includes(choice.reason)) return undefined;
  return `${choice.agent}, the strongest. ${choice.reason}`;
}
