import { withoutOptions } from "../../agents/arguments.ts";
import { digest, slug } from "../../base/names.ts";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { SERVICE_KEYS } from "../../base/secrets/names.ts";
import { shellWord } from "../../base/shell-word.ts";
import { coordinatorKind } from "../../desk/seats/roles.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { isReady } from "../../desk/tasks/dependencies.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import type { Herdr } from "../herdr/client.ts";
import { type HerdrAgent, type HerdrProcessInfo, isIdle } from "../herdr/protocol.ts";
import { piProcesses, pollUntil, runsSession, transcriptOf } from "./pane.ts";

const VERIFY_PACE = { forMs: 10_000, everyMs: 200 };

interface Start extends Omit<ExpectedPi, "name"> {
  root: string;
  address: string;
  cwd: string;
  args: string[];
}

/** Starts Pi in a pane that is at its shell, and gives the path of its transcript once Herdr shows it. */
export async function startPi(herdr: Herdr, start: Start): Promise<string> {
  const { root, address, cwd, args, pane, session } = start;
  const [{ cwd: paneCwd }, agents] = await Promise.all([herdr.getPane(pane), herdr.listAgents()]);
  const name = herdrAgentName(
    address,
    agents.map((agent) => agent.name),
  );

  const variables = {
    ATDD_WORKFLOW_ROOT: root,
    ATDD_WORKFLOW_SEAT: address,
    ATDD_FLOW_PI_SESSION: session.id,
    ATDD_FLOW_HERDR_SESSION: herdr.session,
    ATDD_FLOW_HERDR_PANE: pane,
    // Emptied, since fish has no `unset`.
    ...Object.fromEntries(SERVICE_KEYS.map((variable) => [variable, ""])),
  };
  const isInPlace = paneCwd !== undefined && realPath(paneCwd) === realPath(cwd);
  await herdr.runInPane(pane, preparationLine(variables, isInPlace ? undefined : cwd));
  await herdr.startAgent({ name, kind: "pi", pane, args });

  return verify(herdr, { name, pane, session });
}

async function verify(herdr: Herdr, expected: ExpectedPi): Promise<string> {
  const { pane } = expected;

  async function look() {
    const [agent, processes] = await Promise.all([herdr.findAgent(pane), herdr.processInfo(pane)]);
    return { agent, fault: launchFault(expected, agent, processes) };
  }

  const { agent, fault } = await pollUntil(look, (seen) => !seen.agent || !seen.fault, VERIFY_PACE);
  const transcript = agent && transcriptOf(agent);
  if (!fault && transcript) return transcript;

  throw new Refusal("launch-unverified", `The Pi in pane ${pane} was not bound: ${fault}.`, {
    hint: "Look at the pane, end what runs there, and repeat the command. A new session needs Pi 0.76 or later.",
  });
}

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
  const assignments = Object.entries(variables).map(
    ([name, value]) => `${name}=${shellWord(requireTypable(value))}`,
  );
  return `${moveTo ? `cd ${shellWord(requireTypable(moveTo))} && ` : ""}export ${assignments.join(" ")}`;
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

interface ExpectedPi {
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
