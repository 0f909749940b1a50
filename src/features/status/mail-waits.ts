import { unlessRefused } from "../../base/refusal.ts";
import { WORKING } from "../../process/pane-host.ts";
import type { Store } from "../../store/store.ts";
import { findWait, notifiedSeats, type UnannouncedMail } from "../live-seats/notices.ts";
import type { Concern } from "./attention.ts";

export function waitText({ messages, reason, retrying }: UnannouncedMail): string {
  const count = messages === 1 ? "1 message waits" : `${messages} messages wait`;
  return `${count} unannounced. ${reason}${retrying ? " The notice is being tried again." : ""}`;
}

/** It asks no host, so a hung one does not hold up `status`. */
export function mailWaitConcerns(desk: Store, isWanted = (_address: string) => true): Concern[] {
  return notifiedSeats(desk)
    .filter(isWanted)
    .flatMap((address) => {
      const wait = readableWait(desk, address);
      // An agent at work needs no person: it hears of the mail when its turn ends.
      if (!wait || (wait.retrying && wait.reason === WORKING)) return [];

      const next = `deskmoot notify ${address}${wait.bounded ? " --again" : ""}`;
      return { kind: "mail-waiting", subject: address, title: null, run: null, reason: waitText(wait), next };
    });
}

/** One seat's broken record or queue spoils only its own row. */
export function readableWait(desk: Store, address: string): UnannouncedMail | undefined {
  return unlessRefused(() => findWait(desk, address));
}
