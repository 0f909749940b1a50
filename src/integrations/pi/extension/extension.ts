import { resolve } from "node:path";
import { Refusal } from "../../../base/refusal.ts";
import { queueArrivals } from "../../../desk/mail/arrivals.ts";
import { type QueueWatch, watchQueue } from "../../../desk/mail/inbox.ts";
import { queueHead } from "../../../desk/mail/queue.ts";
import { keepPrivate } from "../../../desk/privacy.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { readSeat } from "../../../desk/seats/seat.ts";
import { readSettings } from "../../../desk/settings.ts";
import {
  claimSeat,
  clearAbandoned,
  findObservation,
  HEARTBEAT_MS,
  heartbeat,
  isStale,
  releaseSeat,
  type SeatClaim,
  whileOwner,
} from "../../../features/live-seats/pi-observation.ts";
import { Store } from "../../../store/store.ts";
import { CAPABILITY, HANDOVER_MESSAGE, modelName, START_MESSAGE, WAKE_COMMAND } from "../transcript.ts";
import { errorText, type Pi, type PiSession, type SeatSession, sessionOf, Warnings } from "./api.ts";
import { handoverNotice, MailDelivery, startNotice } from "./delivery.ts";
import { answerOpenWake, beginWake, failWake, parseWake, wakeFailure } from "./flow-wake.ts";
import { awaitsLaunch, boundElsewhere, herdrPane, isLaunchOverdue, isReplaced } from "./placement.ts";

export default function deskmoot(pi: Pi): void {
  const { env } = process;
  const { ATDD_WORKFLOW_ROOT: root, ATDD_WORKFLOW_SEAT: named } = env;
  // A headless job has a seat too, but must not take it from the agent that sits there.
  if (!root || !named || env.DESKMOOT_JOB) return;

  let occupant: SeatedPi | undefined;

  pi.on("session_start", ({ reason }, context) => {
    // Nor must a one-off `pi --print` that has inherited the variables.
    if (!context.hasUI) return;

    const session = sessionOf(pi, context);
    try {
      occupant?.stop();
      const desk = new Store(resolve(root));
      keepPrivate(desk.root);
      const { address } = readSeat(desk, resolveAddress(desk, named));
      occupant = new SeatedPi({ desk, address, session, env }, reason);
    } catch (error) {
      session.warn(errorText(error));
    }
  });

  pi.on("turn_end", ({ message }) => occupant?.turnEnded(message.stopReason));
  pi.on("agent_settled", ({ aborted }) => occupant?.settled(aborted));
  pi.on("session_shutdown", () => occupant?.stop());

  pi.registerCommand(WAKE_COMMAND, {
    description: "Take up the seat's work again: [portfolio id] <request id>",
    async handler(args, context) {
      if (occupant) await occupant.wakeOnRequest(args, () => context.reload());
      else sessionOf(pi, context).warn(`This Pi does not sit in ${named}.`);
    },
  });
}

/** Lets Pi finish starting, and begin on a prompt from its command line. */
const SETTLING_MS = 200;

/** A Pi in its seat, from the start of a session to its end or reload. */
export class SeatedPi {
  readonly #claim: SeatClaim;
  readonly #delivery: MailDelivery;
  readonly #watch: QueueWatch;
  readonly #heart: NodeJS.Timeout;
  readonly #warnings: Warnings;
  #state: "seated" | "reloading" | "leaving" | "stopped" = "seated";
  #start: Start | undefined;
  #hasAskedInThisRun = false;

  constructor(
    private readonly seated: SeatSession,
    reason: string,
  ) {
    const { desk, address, session, env } = seated;
    this.#warnings = new Warnings(session);
    this.#claim = takeSeat(seated, reason);
    this.#delivery = new MailDelivery(seated);
    this.#watch = watchQueue(desk, address);
    this.#heart = setInterval(() => this.#warnings.guard(() => this.#beat()), HEARTBEAT_MS).unref();

    this.#warnings.guard(() => {
      session.record(CAPABILITY, { seat: address, pi_session: session.id, pane: herdrPane(env).pane });
      this.#start = startOwed(seated, reason);
      clearAbandoned(desk);
      queueArrivals(desk);
    });
    setTimeout(() => this.#attend(), SETTLING_MS);
  }

  turnEnded(stopReason: string | undefined): void {
    this.#asOwner(() => {
      if (stopReason === "stop") this.#delivery.confirm();
      if (awaitsLaunch(this.seated) || this.#leaveIfReplaced()) return;
      if (stopReason === "error" || stopReason === "aborted") return;
      this.#hasAskedInThisRun ||= askForHandoverIfFull(this.seated);
    });
  }

  settled(wasAborted: boolean): void {
    this.#hasAskedInThisRun = false;
    if (wasAborted) this.#delivery.stopRetrying();
    // Not from inside Pi's handler, where it would put off the start of a turn and still look idle.
    setImmediate(() => this.#look());
  }

  async wakeOnRequest(args: string, reload: () => Promise<void>): Promise<void> {
    const { session } = this.seated;
    let requestId: string | undefined;
    let isPaused = false;
    try {
      const asked = parseWake(args);
      requestId = asked.request_id;
      const obstacle = this.#obstacle();
      isPaused = obstacle === undefined;
      if (isPaused) this.#state = "reloading";

      await beginWake(this.seated, asked, obstacle);
      await reload();
      if (this.#state === "reloading") throw wakeFailure("Pi did not reload.");
    } catch (error) {
      if (isPaused && this.#state === "stopped") throw error;
      if (isPaused) this.#state = "seated";
      if (requestId) failWake(this.seated, requestId, error);
      else session.warn(errorText(error));
    }
  }

  stop(): void {
    if (this.#state === "stopped") return;
    this.#state = "stopped";
    clearInterval(this.#heart);
    this.#watch.close();
    this.#warnings.guard(() => releaseSeat(this.seated.desk, this.#claim));
  }

  async #attend(): Promise<void> {
    while (this.#state !== "stopped") {
      this.#look();
      await this.#watch.changed(Number.POSITIVE_INFINITY);
    }
  }

  /** Mail for a busy Pi waits in the Desk, since Pi's own queue would not outlive it or its Escape key. */
  #look(): void {
    this.#warnings.guard(() => {
      if (this.#state === "seated" && this.seated.session.isIdle() && this.#hasNews()) this.#tell();
    });
  }

  /** Asked each second, so it takes no lock and reads little. */
  #hasNews(): boolean {
    const { desk, address } = this.seated;
    return this.#start !== undefined || queueHead(desk, address, 1).length > 0 || isReplaced(this.seated);
  }

  #tell(): void {
    const { session, address } = this.seated;
    this.#asOwner(() => {
      if (awaitsLaunch(this.seated)) {
        if (isLaunchOverdue()) this.#warnings.show(`The launch has not bound ${address}, so its mail waits.`);
        return;
      }
      if (this.#leaveIfReplaced()) return;

      const elsewhere = boundElsewhere(this.seated);
      if (elsewhere) this.#warnings.show(elsewhere);

      const start = this.#start ? [startNotice(this.seated, this.#start.requestId)] : [];
      const notices = [...start, ...(elsewhere ? [] : this.#delivery.due())];
      if (notices.length > 0) session.wake(notices);
      this.#start = undefined;
    });
  }

  #beat(): void {
    const { desk, session } = this.seated;
    if (heartbeat(desk, this.#claim, runningModel(session))) queueArrivals(desk);
    else this.#giveWay();
  }

  #leaveIfReplaced(): boolean {
    if (this.#state === "seated" && isReplaced(this.seated)) {
      this.#state = "leaving";
      // Later, as an idle Pi shuts down at once, and the seat's lock is still held here.
      setImmediate(() => this.#state === "leaving" && this.seated.session.leave());
    }
    return this.#state === "leaving";
  }

  #obstacle(): string | undefined {
    const { desk, address } = this.seated;
    if (!whileOwner(desk, this.#claim, () => {})) return `This Pi no longer holds ${address}.`;
    if (this.#state !== "seated") return `Pi is ${this.#state}.`;
    if (awaitsLaunch(this.seated)) return `The launch has not bound ${address}.`;
    return boundElsewhere(this.seated);
  }

  #asOwner(work: () => void): void {
    if (this.#state === "stopped") return;
    this.#warnings.guard(() => whileOwner(this.seated.desk, this.#claim, work) || this.#giveWay());
  }

  #giveWay(): void {
    this.#warnings.show(`This Pi no longer holds ${this.seated.address}, and gets none of its mail.`);
    this.stop();
  }
}

/** The start-up task that the model has yet to get, and the wake that asked for it. */
type Start = { requestId?: string };

/** `reason` is why Pi started the session. Only a new process takes the seat from a living one. */
function takeSeat({ desk, address, session }: SeatSession, reason: string): SeatClaim {
  const holder = findObservation(desk, address);
  if (reason !== "startup" && holder && holder.pid !== process.pid && !isStale(holder)) {
    throw new Refusal("seat-taken", `Another Pi (process ${holder.pid}) sits in ${address}.`, {
      hint: "Restart this one to take the seat back.",
    });
  }

  const { cwd, id: pi_session } = session;
  return claimSeat(desk, { seat: address, pid: process.pid, model: runningModel(session), cwd, pi_session });
}

function startOwed(seated: SeatSession, reason: string): Start | undefined {
  const requestId = answerOpenWake(seated, reason);
  if (requestId) return { requestId };

  // A person who has taken a run over says what comes next.
  if (seated.env.DESKMOOT_TAKEOVER) return undefined;

  // A plain reload costs no turn: the model already knows its seat.
  const knowsSeat = seated.session.branch().some(({ customType }) => customType === START_MESSAGE);
  return reason === "reload" && knowsSeat ? undefined : {};
}

function runningModel(session: PiSession): string {
  const model = session.model();
  return model ? modelName(model) : "unknown";
}

const DEFAULT_PERCENT = 80;

/** Whether it asked. The transcript remembers that across reloads and restarts. */
function askForHandoverIfFull({ desk, address, session }: SeatSession): boolean {
  const percent = session.contextPercent() ?? 0;
  if (percent < (readSettings(desk).context_handover?.threshold_percent ?? DEFAULT_PERCENT)) return false;
  if (session.branch().some(({ customType }) => customType === HANDOVER_MESSAGE)) return false;

  session.interject(handoverNotice(address, percent));
  return true;
}
