import { Refusal, UsageError } from "../../../base/refusal.ts";
import { findPortfolio, piModelIn } from "../../../desk/portfolio.ts";
import type { Store } from "../../../store/store.ts";
import {
  dataOf,
  modelName,
  type PiModel,
  REQUEST,
  REQUEST_ID,
  RESULT,
  type TranscriptEntry,
  WAKE_COMMAND,
  type WakeRequest,
} from "../transcript.ts";
import type { SeatSession } from "./api.ts";
import { errorText } from "./api.ts";
import { herdrPane } from "./placement.ts";

type Asked = Pick<WakeRequest, "request_id" | "candidate">;

export function parseWake(args: string): Asked {
  const [request_id = "", candidate, ...surplus] = args.trim().split(/\s+/).reverse();
  if (REQUEST_ID.test(request_id) && surplus.length === 0) return { request_id, candidate };

  throw new UsageError(`Write /${WAKE_COMMAND} [<portfolio id>] <request id>.`, {
    hint: "A request id has 6 to 128 letters, digits, dots, dashes or underscores.",
  });
}

/** The half before the reload. The transcript is all that the other half will know of it. */
export async function beginWake(
  seated: SeatSession,
  asked: Asked,
  obstacle: string | undefined,
): Promise<void> {
  const { desk, address, session, env } = seated;
  if (session.branch().some((entry) => dataOf(REQUEST, entry)?.request_id === asked.request_id)) {
    throw wakeFailure(`The request id ${asked.request_id} was used before.`);
  }

  const source = session.model();
  if (!source) throw wakeFailure("Pi has no model.");

  const { pane, session: herdr_session } = herdrPane(env);
  const place = { pi_session: session.id, pi_session_path: session.file, herdr_session, pane };
  session.record(REQUEST, { ...asked, seat: address, ...place, source });
  if (obstacle) throw wakeFailure(obstacle);
  if (!session.isIdle()) throw wakeFailure("Pi is working.");

  const target = targetOf(desk, { ...asked, source });
  if (!isSame(target, source)) await session.switchTo({ ...target, thinking: source.thinking });
}

/** The half after the reload. Gives the id of the request, if one was open and has succeeded. */
export function answerOpenWake(seated: SeatSession, reason: string): string | undefined {
  const request = unansweredWake(seated.session.branch());
  if (!request) return undefined;

  try {
    if (reason !== "reload") throw wakeFailure("Pi ended before it had reloaded.");
    finishWake(seated, request);
    return request.request_id;
  } catch (error) {
    failWake(seated, request.request_id, error);
    return undefined;
  }
}

export function failWake({ session }: SeatSession, request_id: string, error: unknown): void {
  session.record(RESULT, { request_id, outcome: "failed", reason: errorText(error) });
  session.warn(errorText(error));
}

/** The last request, unless it has its result. */
function unansweredWake(branch: TranscriptEntry[]): WakeRequest | undefined {
  let open: WakeRequest | undefined;
  for (const entry of branch) {
    open = dataOf(REQUEST, entry) ?? open;
    if (dataOf(RESULT, entry)?.request_id === open?.request_id) open = undefined;
  }
  return open;
}

function finishWake({ desk, address, session }: SeatSession, request: WakeRequest): void {
  if (request.seat !== address || request.pi_session !== session.id) {
    throw wakeFailure("The request was made in another seat or session.");
  }

  const wanted = targetOf(desk, request);
  const target = session.model();
  if (!target || !isSame(target, wanted)) {
    throw wakeFailure(`Pi is not on ${modelName(wanted)} after its reload.`);
  }

  const outcome = isSame(target, request.source) ? "woke" : "swapped+woke";
  session.record(RESULT, { request_id: request.request_id, outcome, target });
}

function targetOf(desk: Store, { candidate, source }: Pick<WakeRequest, "candidate" | "source">): PiModel {
  if (candidate === undefined) return source;

  const entry = findPortfolio(desk)?.models.find(({ id }) => id === candidate);
  if (!entry || entry.enabled === false) throw wakeFailure(`models.yaml has no enabled entry ${candidate}.`);

  const { provider, model } = piModelIn(entry.args);
  if (!provider || !model) throw wakeFailure(`${candidate} does not name both a --provider and a --model.`);
  return { provider, model };
}

function isSame(a: PiModel, b: PiModel): boolean {
  return a.provider === b.provider && a.model === b.model;
}

export function wakeFailure(reason: string): Refusal {
  return new Refusal("wake-failed", reason);
}
