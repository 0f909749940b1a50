import type { Store } from "../../store/store.ts";
import { isMailId, requireMailId } from "./ids.ts";

/** Where a message is stored. */
export interface MessagePlace {
  thread: string;
  message: string;
}

export function threadFile(thread: string): string {
  return `threads/${requireMailId("T", thread)}/thread.yaml`;
}

export function messageFile({ thread, message }: MessagePlace): string {
  return `threads/${requireMailId("T", thread)}/${requireMailId("M", message)}.yaml`;
}

export function threadIds(desk: Store): string[] {
  return desk.names("threads").filter((name) => isMailId("T", name));
}

export function placesIn(desk: Store, thread: string): MessagePlace[] {
  return desk
    .ids(`threads/${requireMailId("T", thread)}`)
    .flatMap((message) => (isMailId("M", message) ? { thread, message } : []));
}

export function allPlaces(desk: Store): MessagePlace[] {
  return threadIds(desk).flatMap((thread) => placesIn(desk, thread));
}
