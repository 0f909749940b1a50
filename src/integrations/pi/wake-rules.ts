import { Refusal, UsageError } from "../../base/refusal.ts";
import { PORTFOLIO_FILE, type Portfolio, piModelIn } from "../../desk/portfolio.ts";
import { mainSeat, OPERATOR, parseAddress } from "../../desk/seats/address.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { isFinished, type TaskRow } from "../../desk/tasks/task.ts";
import { isStale, type PiObservation } from "../../features/live-seats/pi-observation.ts";
import { ASKING, NO_AGENT_IN_PANE, UNKNOWN } from "../../process/pane-host.ts";
import type { HerdrPane } from "../herdr/protocol.ts";
import {
  CAPABILITY,
  dataOf,
  detailOf,
  modelName,
  modelOf,
  type PiModel,
  REQUEST,
  RESULT,
  START_MESSAGE,
  type TranscriptEntry,
} from "./transcript.ts";

type WakeOutcome = "woke" | "swapped+woke" | "deferred" | "refused" | "skipped" | "failed";

export interface Verdict {
  outcome: WakeOutcome;
  detail: string;
}

const wakeSkipped = (detail: string): Verdict => ({ outcome: "skipped", detail });
export const wakeDeferred = (detail: string): Verdict => ({ outcome: "deferred", detail });
export const wakeRefused = (detail: string): Verdict => ({ outcome: "refused", detail });
export const wakeFailed = (detail: string): Verdict => ({ outcome: "failed", detail });

/** A seat that was named must wake. In a fleet, one that is busy or not live is no fault. */
export function isAcceptable(outcome: WakeOutcome, { named }: { named: boolean }): boolean {
  if (outcome === "woke" || outcome === "swapped+woke") return true;
  return !named && (outcome === "deferred" || outcome === "skipped");
}

/** One seat, one project's seats or, with neither, all those of the Desk. */
export interface Reach {
  address?: string;
  project?: string;
}

/** The seats that a wake covers, if the actor may wake them. */
export function reachOf(actor: string, { address, scope }: { address?: string; scope?: string }): Reach {
  if ((address === undefined) === (scope === undefined)) {
    throw new UsageError("Name either one seat or a --scope.", { hint: "deskmoot pi wake --help" });
  }

  if (address !== undefined) {
    const { project } = parseAddress(address);
    if (actor === OPERATOR || actor === mainSeat(project)) return { address, project };
    throw notAllowed(`Only ${OPERATOR} or ${mainSeat(project)} can wake ${address}, not ${actor}.`);
  }

  if (scope === "desk") {
    if (actor === OPERATOR) return {};
    throw notAllowed(`Only ${OPERATOR} can wake the whole Desk, not ${actor}.`);
  }

  const { project } = parseAddress(actor);
  if (actor === mainSeat(project)) return { project };
  throw notAllowed(
    `--scope project takes its project from --by main@<project>, which ${actor} is not.`,
    actor === OPERATOR ? `deskmoot pi wake --scope desk --by ${OPERATOR}` : undefined,
  );
}

function notAllowed(message: string, hint = "Ask that seat to run this command."): Refusal {
  return new Refusal("not-allowed", message, { hint });
}

const HEARTBEAT_LIMIT_MS = 120_000;

/** A seat with a pane in Herdr. Only a launch records its Pi session. */
export interface BoundSeat {
  address: string;
  session: string;
  pane: string;
  piSession: string | undefined;
  transcript: string | undefined;
}

/** What Herdr and the seat's own Pi say at one moment. */
interface PaneReading {
  pane: Pick<HerdrPane, "agent" | "agent_status" | "agent_session"> | undefined;
  foregroundPids: number[];
  observation: PiObservation | undefined;
}

export type SeatTask = Pick<TaskRow, "status" | "assignee" | "coordinator">;

/** What the records alone decide: the pane to look at, or why the seat is skipped. */
export function candidateFor(seat: Seat, tasks: SeatTask[], invokers: string[]): BoundSeat | Verdict {
  const { address, runtime } = seat;
  if (seat.retired) return wakeSkipped("It is retired.");
  if (invokers.includes(address)) return wakeSkipped("It is the seat that asked.");
  if (hasFinishedItsWork(seat, tasks)) return wakeSkipped("Its tasks are finished.");

  const binding = runtime?.application === "herdr" ? runtime.addresses.herdr : undefined;
  if (typeof binding !== "object") return wakeSkipped("It is not bound to a Herdr session and pane.");

  const { session, pane } = binding;
  return { address, session, pane, piSession: runtime?.pi_session, transcript: runtime?.pi_session_path };
}

/** A main seat outlasts every task, and a coordinator is needed while others work for it. */
function hasFinishedItsWork({ address, role }: Seat, tasks: SeatTask[]): boolean {
  if (role === "main" || !tasks.some(({ assignee }) => assignee === address)) return false;
  return tasks.filter((task) => [task.assignee, task.coordinator].includes(address)).every(isFinished);
}

/** Why nothing may be typed into the pane now. Nothing, if it holds this seat's own Pi, at rest. */
export function wakeObstacle(seat: BoundSeat, reading: PaneReading): Verdict | undefined {
  const { pane } = reading;
  if (!pane) return wakeRefused(`The Herdr session ${seat.session} has no pane ${seat.pane}.`);
  if (!pane.agent) return wakeSkipped(NO_AGENT_IN_PANE);
  if (pane.agent !== "pi") return wakeSkipped(`Its pane runs ${pane.agent}, not Pi.`);

  if (pane.agent_status === "working") return wakeDeferred("Its agent is working.");
  if (pane.agent_status === "blocked") return wakeRefused(ASKING);
  if (pane.agent_status === "unknown") return wakeRefused(UNKNOWN);

  const doubt = sessionDoubt(seat, reading) ?? processDoubt(seat, reading);
  return doubt ? wakeRefused(doubt) : undefined;
}

function sessionDoubt({ address, transcript }: BoundSeat, { pane }: PaneReading): string | undefined {
  const live = pane?.agent_session?.value;
  if (!transcript) return `Its Pi was only attached. Start it with: deskmoot pi runtime launch ${address}`;
  if (!live) return "Herdr does not know its Pi session. Run: herdr integration install pi";
  return live === transcript ? undefined : `Its pane holds another Pi session: ${live}`;
}

function processDoubt(
  { piSession }: BoundSeat,
  { observation, foregroundPids }: PaneReading,
): string | undefined {
  if (!observation) return "No Pi with the extension has claimed the seat.";

  const { pid, heartbeat_at, pi_session = piSession } = observation;
  if (isStale(observation, HEARTBEAT_LIMIT_MS)) return `Its last heartbeat was at ${heartbeat_at}.`;
  if (pi_session !== piSession) return `Another Pi session, ${pi_session}, has claimed the seat.`;
  return foregroundPids.includes(pid)
    ? undefined
    : `Its Pi, process ${pid}, is not in the pane's foreground.`;
}

/** A portfolio entry and the `provider/model` that it runs. */
interface Swap {
  candidate: string;
  model: string;
}

export interface ModelProfile {
  name: string;
  /** By the `provider/model` that a seat runs now. */
  swaps: Map<string, Swap>;
}

/** Reading the portfolio has already made sure that each target names one exact Pi model. */
export function profileNamed(portfolio: Portfolio | undefined, name: string): ModelProfile {
  const profiles = new Map(Object.entries(portfolio?.model_migrations ?? {}));
  const mapping = profiles.get(name);
  if (!mapping) {
    const known = [...profiles.keys()].join(", ");
    throw new Refusal("no-such-profile", `${PORTFOLIO_FILE} has no model profile ${name}.`, {
      hint: known ? `It has: ${known}.` : "Declare one there, under model_migrations.",
    });
  }

  const swaps = new Map<string, Swap>();
  for (const [source, candidate] of Object.entries(mapping)) {
    const { provider, model } = piModelIn(portfolio?.models.find(({ id }) => id === candidate)?.args);
    swaps.set(source, { candidate, model: `${provider}/${model}` });
  }
  return { name, swaps };
}

/** No swap without a profile, or for a seat that is already where the profile leads. */
export function planSwap(
  profile: ModelProfile | undefined,
  running: PiModel | undefined,
): { swap?: Swap } | Verdict {
  if (!profile) return {};
  if (!running) return wakeRefused("Its transcript does not say which model it runs.");

  const source = modelName(running);
  const swap = profile.swaps.get(source);
  if (swap && swap.model !== source) return { swap };
  if ([...profile.swaps.values()].some(({ model }) => model === source)) return {};
  return wakeRefused(`The profile ${profile.name} does not map ${source}.`);
}

interface SentWake {
  id: string;
  seat: BoundSeat;
  swap?: Swap;
}

/** Whether this seat's Pi, in this pane, has said that it knows the wake command. */
export function canWake(seat: BoundSeat, entries: TranscriptEntry[]): boolean {
  const said = entries.flatMap((entry) => dataOf(CAPABILITY, entry) ?? []).at(-1);
  return said?.seat === seat.address && said.pi_session === seat.piSession && said.pane === seat.pane;
}

/**
 * What the branch proves of a request, or which entry it still lacks. Success is, in order: the request,
 * a change of model if one was asked for, the result, and one message that resumes the work.
 */
export function judgeEvidence(sent: SentWake, branch: TranscriptEntry[]): Verdict | { lacks: string } {
  const { id, seat, swap } = sent;
  const placesOf = (idIn: (entry: TranscriptEntry) => string | undefined) =>
    branch.flatMap((entry, at) => (idIn(entry) === id ? [{ entry, at }] : []));
  const [asked] = placesOf((entry) => dataOf(REQUEST, entry)?.request_id);
  const [answered] = placesOf((entry) => dataOf(RESULT, entry)?.request_id);
  const [started, restarted] = placesOf((entry) => detailOf(START_MESSAGE, "request_id", entry));

  const request = asked && dataOf(REQUEST, asked.entry);
  const result = answered && dataOf(RESULT, answered.entry);
  if (result?.outcome === "failed") return wakeFailed(result.reason ?? "Pi gave no reason.");
  if (!asked || !request) return { lacks: "the request" };
  if (request.seat !== seat.address || request.pi_session !== seat.piSession) {
    return wakeFailed(`The request reached ${request.seat} in the Pi session ${request.pi_session}.`);
  }

  const changed = modelOf(branch.slice(asked.at, answered?.at));
  const changedTo = changed && modelName(changed);
  if (!answered || !result) {
    return { lacks: changedTo ? `the result, though its model is now ${changedTo}` : "the result" };
  }

  const outcome = swap ? "swapped+woke" : "woke";
  if (changedTo !== swap?.model) {
    return wakeFailed(
      `Its model changed to ${changedTo ?? "no other"}, but ${swap?.model ?? "none"} was asked for.`,
    );
  }
  if (result.outcome !== outcome) return wakeFailed(`Pi reports ${result.outcome} in place of ${outcome}.`);
  if (!started) return { lacks: "the message that resumes its work" };
  if (answered.at < asked.at || started.at < answered.at)
    return wakeFailed("Its wake entries are out of order.");
  if (restarted) return wakeFailed("Its work was resumed more than once.");

  const source = modelName(request.source);
  return { outcome, detail: swap ? `${source} → ${swap.model}` : source };
}

export interface Patience {
  /** For each answer of Pi. */
  stepMs: number;
  /** For the turn that a reload may start. */
  idleMs: number;
}

const LONGEST_MS = 24 * 3_600_000;

export function patienceFrom({ ATDD_FLOW_WAKE_TIMEOUT_MS: given }: NodeJS.ProcessEnv): Patience {
  if (!given) return { stepMs: 30_000, idleMs: 300_000 };

  const ms = Number(given);
  if (Number.isInteger(ms) && ms > 0 && ms <= LONGEST_MS) return { stepMs: ms, idleMs: ms };
  throw new UsageError(`ATDD_FLOW_WAKE_TIMEOUT_MS is ${JSON.stringify(given)}.`, {
    hint: `Give a whole number of milliseconds from 1 to ${LONGEST_MS}, or unset it.`,
  });
}
