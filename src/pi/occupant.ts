import { queueArrivals } from "../desk/mail/arrivals.ts";
import { queueHead } from "../desk/mail/queue.ts";
import { type QueueWatch, watchQueue } from "../desk/mail/watch.ts";
import { CAPABILITY, RESULT, START_MESSAGE } from "../hosts/pi/entries.ts";
import {
  type Claim,
  claimSeat,
  clearAbandoned,
  findObservation,
  HEARTBEAT_MS,
  heartbeat,
  isStale,
  releaseSeat,
  whileOwner,
} from "../hosts/pi/observation.ts";
import { Refusal } from "../store/refusal.ts";
import { askForHandoverIfFull } from "./context-limit.ts";
import { Delivery } from "./delivery.ts";
import { beginWake, finishWake, parseWake, unansweredWake } from "./flow-wake.ts";
import { startNotice } from "./notices.ts";
import { awaitsLaunch, herdrPane, isLaunchOverdue, isReplaced, misplacement } from "./placement.ts";
import type { Sitting } from "./sitting.ts";

/** Lets Pi finish starting, and begin on a prompt from its command line. */
const SETTLING_MS = 200;

export function explain(error: unknown): string {
  if (error instanceof Refusal) return [error.message, error.hint].filter(Boolean).join(" ");
  return error instanceof Error ? error.message : String(error);
}

/** A Pi in its seat, from the start of a session to its end or reload. */
export class Occupant {
  readonly #claim: Claim;
  readonly #delivery: Delivery;
  readonly #watch: QueueWatch;
  readonly #heart: NodeJS.Timeout;
  readonly #warned = new Set<string>();
  #state: "seated" | "reloading" | "leaving" | "stopped" = "seated";
  /** The start-up task that the model has yet to get. */
  #start: { requestId?: string } | undefined;
  #hasAskedInThisRun = false;

  constructor(
    private readonly sitting: Sitting,
    reason: string,
  ) {
    const { desk, address, session, env } = sitting;
    this.#claim = this.#takeSeat(reason);
    this.#delivery = new Delivery(sitting);
    this.#watch = watchQueue(desk, address);
    this.#heart = setInterval(() => this.#guarded(() => this.#beat()), HEARTBEAT_MS).unref();

    this.#guarded(() => {
      session.record(CAPABILITY, { seat: address, pi_session: session.id, pane: herdrPane(env).pane });
      this.#start = this.#startOwed(reason);
      clearAbandoned(desk);
      queueArrivals(desk);
    });
    setTimeout(() => this.#attend(), SETTLING_MS);
  }

  turnEnded(stopReason: string | undefined): void {
    this.#asOwner(() => {
      if (stopReason === "stop") this.#delivery.confirm();
      if (awaitsLaunch(this.sitting) || this.#leaveIfReplaced()) return;
      if (stopReason === "error" || stopReason === "aborted") return;
      this.#hasAskedInThisRun ||= askForHandoverIfFull(this.sitting);
    });
  }

  settled(wasAborted: boolean): void {
    this.#hasAskedInThisRun = false;
    if (wasAborted) this.#delivery.stopRetrying();
    // Not from inside Pi's handler, where it would put off the start of a turn and still look idle.
    setImmediate(() => this.#look());
  }

  async wakeOnRequest(args: string, reload: () => Promise<void>): Promise<void> {
    const { session } = this.sitting;
    let requestId: string | undefined;
    let isPaused = false;
    try {
      const asked = parseWake(args);
      requestId = asked.request_id;
      const obstacle = this.#obstacle();
      isPaused = obstacle === undefined;
      if (isPaused) this.#state = "reloading";

      await beginWake(this.sitting, asked, obstacle);
      await reload();
      if (this.#state === "reloading") throw new Refusal("wake-failed", "Pi did not reload.");
    } catch (error) {
      if (isPaused && this.#state === "stopped") throw error;
      if (isPaused) this.#state = "seated";
      if (requestId) this.#failWake(requestId, error);
      else session.warn(explain(error));
    }
  }

  stop(): void {
    if (this.#state === "stopped") return;
    this.#state = "stopped";
    clearInterval(this.#heart);
    this.#watch.close();
    this.#guarded(() => releaseSeat(this.sitting.desk, this.#claim));
  }

  /** Only a new process takes the seat from a living one. */
  #takeSeat(reason: string): Claim {
    const { desk, address, session } = this.sitting;
    const holder = findObservation(desk, address);
    if (reason !== "startup" && holder && holder.pid !== process.pid && !isStale(holder)) {
      throw new Refusal("seat-taken", `Another Pi (process ${holder.pid}) sits in ${address}.`, {
        hint: "Restart this one to take the seat back.",
      });
    }

    const { cwd, id: pi_session } = session;
    return claimSeat(desk, { seat: address, pid: process.pid, model: this.#modelName(), cwd, pi_session });
  }

  /** A plain reload costs no turn: the model already knows its seat. */
  #startOwed(reason: string): { requestId?: string } | undefined {
    const branch = this.sitting.session.branch();
    const request = unansweredWake(branch);
    if (request) {
      try {
        if (reason !== "reload") throw new Refusal("wake-failed", "Pi ended before it had reloaded.");
        finishWake(this.sitting, request);
        return { requestId: request.request_id };
      } catch (error) {
        this.#failWake(request.request_id, error);
      }
    }
    // A person who has taken a run over says what comes next.
    if (this.sitting.env.DESKMOOT_TAKEOVER) return undefined;
    return reason === "reload" && branch.some(({ customType }) => customType === START_MESSAGE)
      ? undefined
      : {};
  }

  async #attend(): Promise<void> {
    while (this.#state !== "stopped") {
      this.#look();
      await this.#watch.changed(Number.POSITIVE_INFINITY);
    }
  }

  /** Mail for a busy Pi waits in the Desk, since Pi's own queue would not outlive it or its Escape key. */
  #look(): void {
    this.#guarded(() => {
      if (this.#state === "seated" && this.sitting.session.isIdle() && this.#hasNews()) this.#tell();
    });
  }

  /** Asked each second, so it takes no lock and reads little. */
  #hasNews(): boolean {
    const { desk, address } = this.sitting;
    return this.#start !== undefined || queueHead(desk, address, 1).length > 0 || isReplaced(this.sitting);
  }

  #tell(): void {
    const { session, address } = this.sitting;
    this.#asOwner(() => {
      if (awaitsLaunch(this.sitting)) {
        if (isLaunchOverdue()) this.#warnOnce(`The launch has not bound ${address}, so its mail waits.`);
        return;
      }
      if (this.#leaveIfReplaced()) return;

      const elsewhere = misplacement(this.sitting);
      if (elsewhere) this.#warnOnce(elsewhere);

      const start = this.#start ? [startNotice(this.sitting, this.#start.requestId)] : [];
      const notices = [...start, ...(elsewhere ? [] : this.#delivery.due())];
      if (notices.length > 0) session.wake(notices);
      this.#start = undefined;
    });
  }

  #beat(): void {
    if (heartbeat(this.sitting.desk, this.#claim, this.#modelName())) queueArrivals(this.sitting.desk);
    else this.#giveWay();
  }

  #leaveIfReplaced(): boolean {
    if (this.#state === "seated" && isReplaced(this.sitting)) {
      this.#state = "leaving";
      // Later, as an idle Pi shuts down at once, and the seat's lock is still held here.
      setImmediate(() => this.#state === "leaving" && this.sitting.session.leave());
    }
    return this.#state === "leaving";
  }

  #obstacle(): string | undefined {
    const { desk, address } = this.sitting;
    if (!whileOwner(desk, this.#claim, () => {})) return `This Pi no longer holds ${address}.`;
    if (this.#state !== "seated") return `Pi is ${this.#state}.`;
    if (awaitsLaunch(this.sitting)) return `The launch has not bound ${address}.`;
    return misplacement(this.sitting);
  }

  #failWake(request_id: string, error: unknown): void {
    this.sitting.session.record(RESULT, { request_id, outcome: "failed", reason: explain(error) });
    this.sitting.session.warn(explain(error));
  }

  #asOwner(work: () => void): void {
    if (this.#state === "stopped") return;
    this.#guarded(() => whileOwner(this.sitting.desk, this.#claim, work) || this.#giveWay());
  }

  #giveWay(): void {
    this.#warnOnce(`This Pi no longer holds ${this.sitting.address}, and gets none of its mail.`);
    this.stop();
  }

  /** An error in a timer would end Pi. The next look tries again. */
  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#warnOnce(explain(error));
    }
  }

  #warnOnce(text: string): void {
    if (!this.#warned.has(text)) this.sitting.session.warn(text);
    this.#warned.add(text);
  }

  #modelName(): string {
    const current = this.sitting.session.model();
    return current ? `${current.provider}/${current.model}` : "unknown";
  }
}
