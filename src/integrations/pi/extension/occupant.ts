import { queueArrivals } from "../../../desk/mail/arrivals.ts";
import { type QueueWatch, watchQueue } from "../../../desk/mail/inbox.ts";
import { queueHead } from "../../../desk/mail/queue.ts";
import { CAPABILITY } from "../entries.ts";
import {
  type SeatClaim,
  clearAbandoned,
  HEARTBEAT_MS,
  heartbeat,
  releaseSeat,
  whileOwner,
} from "../observation.ts";
import { runningModel, type Start, startOwed, takeSeat } from "./arrival.ts";
import { askForHandoverIfFull } from "./context-limit.ts";
import { MailDelivery } from "./delivery.ts";
import { beginWake, failWake, parseWake, wakeFailure } from "./flow-wake.ts";
import { startNotice } from "./notices.ts";
import { awaitsLaunch, boundElsewhere, herdrPane, isLaunchOverdue, isReplaced } from "./placement.ts";
import type { SeatSession } from "./session.ts";
import { errorText, Warnings } from "./warnings.ts";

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
