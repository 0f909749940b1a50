import { withoutOptions } from "../../../agents/own-options.ts";
import { digest, slug } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { coordinatorKind } from "../../../desk/seats/roles.ts";
import type { Seat } from "../../../desk/seats/seat.ts";
import { isReady } from "../../../desk/tasks/dependencies.ts";
import type { TaskRow } from "../../../desk/tasks/task.ts";
import { type HerdrAgent, type HerdrProcessInfo, isIdle } from "../../herdr/replies.ts";
import { piProcesses, runsSession, transcriptOf } from "../in-pane.ts";

const LONGEST_AGENT_NAME = 32;

/** The launch decides the session, whatever a portfolio entry says. */
const SESSION_OPTIONS = {
  switches: ["--continue", "-c", "--resume", "-r", "--no-session"],
  valued: ["--session", "--session-id", "--fork"],
};

/** The ids of the tasks that justify a Pi in a seat other than a main one. */
export function workFor(seat: Seat, tasks: TaskRow[]): string[] {
  const coordinates = coordinatorKind(seat) === "named";
  if (seat.role !== "driver" && !coordinates) {
    throw new Refusal("wrong-role", `${seat.address} is no driver, named coordinator or main seat.`, {
      hint: `deskmoot seat launch ${seat.address}`,
    });
  }

  const byId = new Map(tasks.map((task) => [task.id, task]));
  const work = tasks
    .filter((task) => task.assignee === seat.address || (coordinates && task.coordinator === seat.address))
    .filter(
      (task) => isReady(task, byId) || (task.status === "in_progress" && !task.blocker && !task.discarded),
    );
  if (work.length > 0) return work.map(({ id }) => id);

  throw new Refusal("no-work", `${seat.address} has no unblocked task that is ready or in progress.`, {
    hint: `deskmoot status seat ${seat.address}`,
  });
}

/** Herdr's names are short and unique, so one that another seat has taken gains a mark of this address. */
export function herdrAgentName(address: string, taken: (string | undefined)[]): string {
  const usual = `flow-${slug(address, "seat")}`.slice(0, LONGEST_AGENT_NAME);
  if (!taken.includes(usual)) return usual;

  const mark = `-${digest(address, 6)}`;
  return usual.slice(0, LONGEST_AGENT_NAME - mark.length) + mark;
}

export function piArguments(
  session: { id: string; path?: string },
  own: string[],
  extension: string,
): string[] {
  const opening = session.path ? ["--session", session.path] : ["--session-id", session.id];
  return [...opening, ...withoutOptions(own, SESSION_OPTIONS), "--extension", extension].map(requireTypable);
}

/** The line that prepares the pane's shell. */
export function preparationLine(variables: Record<string, string>, moveTo?: string): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellWord(value)}`);
  return `${moveTo ? `cd ${shellWord(moveTo)} && ` : ""}export ${assignments.join(" ")}`;
}

/** Single quotes stop history expansion too. A backslash stands outside them, because fish reads it inside. */
function shellWord(value: string): string {
  return `'${requireTypable(value).replace(/['\\]/g, "'\\$&'")}'`;
}

/** A terminal acts on a control character before the shell sees any quotes. */
function requireTypable(value: string): string {
  if (!/\p{Cc}/u.test(value)) return value;
  throw new Refusal(
    "untypable",
    `${JSON.stringify(value)} holds a control character, so it cannot be typed into a pane.`,
    {
      hint: "Use names, paths and arguments of one plain line.",
    },
  );
}

export interface ExpectedPi {
  name: string;
  pane: string;
  session: { id: string; path?: string };
}

/** Why what Herdr shows is not the Pi that was started. */
export function launchFault(
  { name, pane, session }: ExpectedPi,
  agent: HerdrAgent | undefined,
  processes: HerdrProcessInfo,
): string | undefined {
  if (!agent) return "Herdr shows no agent there";
  if (agent.name !== name) return `the agent is named ${agent.name ?? "nothing"}, not ${name}`;
  if (agent.pane_id !== pane) return `the agent is in pane ${agent.pane_id}`;
  if (!isIdle(agent)) return `the agent is ${agent.agent_status}, not idle`;
  if (piProcesses(processes).length === 0) return "no Pi process is in the foreground";

  const path = transcriptOf(agent);
  if (path === undefined) return "Herdr reports no transcript, which needs `herdr integration install pi`";
  const isRight = session.path ? path === session.path : runsSession(agent, session.id);
  return isRight ? undefined : `its transcript is ${path}, which is not that of ${session.id}`;
}
